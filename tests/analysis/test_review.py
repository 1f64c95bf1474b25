"""Questions by page, corrections and the versions of a dataset, through the API."""

import io
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from evaluation_server.domain.dataset import Question
from evaluation_server.domain.review import Edit
from ragmeter import Status
from tests.analysis.recorded import row, score
from tests.support.backend import numbered_dataset
from tests.support.docs import code
from tests.support.service import refusal, start_numbered


def ids_of(rows):
    return [one.id for one in rows]


def applied(client, *task_ids, **options):
    dataset, tasks = client.apply_corrections(*task_ids, **options)
    return dataset, [client.handle(task.id).wait() for task in tasks]


def test_the_lists_agree_with_the_comparison_and_the_diagnosis(service):
    rng = random.Random(5)

    def rows():
        return [
            row(
                n,
                rng.choice([1, 1, 2, 5, None]),
                "zh" if n % 3 else "en",
                rng.random() < 0.7,
                {"t": str(n % 2)},
            )
            for n in range(150)
        ]

    ids = [score(service, rows()) for _ in range(3)]
    overview = service.overview(*ids)

    for at, found in enumerate(service.compare(*ids)):

        def listed(at=at, **filters):
            return list(service.questions(*ids, candidate=at, **filters))

        assert overview.comparisons[at].headline == found.headline
        assert [(one.id, one.slip) for one in listed(outcome="worse")] == [
            (one.id, one.stage) for one in found.regressions
        ]
        for stage, count in found.candidate.stages.items():
            assert len(listed(stage=stage)) == count == overview.tasks[at + 1].stages[stage]
            assert len(listed(baseline_stage=stage)) == found.baseline.stages[stage]
        assert {name: len(listed(slice=name)) for name in overview.tasks[at + 1].slices} == {
            one.name: one.questions for one in found.slices
        }
        changes = [one.changes["ndcg10"] for one in listed(order_by="change:ndcg10", descending=True)]
        assert changes == sorted(changes, reverse=True)
        assert sum(changes) / 150 == pytest.approx(found.metrics["ndcg10"].delta, abs=1e-6)
    worst = service.handle(ids[0]).diagnose(30).worst
    assert ids_of(service.questions(ids[0]))[:30] == ids_of(worst)
    assert ids_of(service.questions(ids[0], offset=148, order_by="position")) == ["zh-148", "zh-149"]
    assert ids_of(service.questions(*ids, search="ＰＡＲＣＥＬ 147")) == ["en-147"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"stage": "lost"}, "There is no stage 'lost'"),
        ({"slice": "language=fr"}, "language=zh"),
        ({"order_by": "bleu1"}, "ndcg10"),
        ({"candidate": 1}, "no candidate 1"),
        ({"offset": -1}, "offset is negative"),
        ({"page_token": "x"}, "page token"),
    ],
)
def test_a_bad_filter_is_refused_with_its_cause(service, planted_ids, options, cause):
    assert cause in str(refusal(lambda: list(service.questions(*planted_ids, **options))))


def test_a_question_shows_every_chunk_and_what_was_missed(service):
    contexts = [
        {"text": "first", "passage_ids": ["a"]},
        {"text": "stray"},
        {"text": "again", "passage_ids": ["a"]},
    ]
    output = {"answer": "<think>hm</think>yes", "retrieved": ["a", "?unmatched-2"], "search": ["a", "gold"]}
    question = {"id": "q", "relevant": {"gold": 1, "a": 1}}
    task_id = score(service, [{"question": question, "output": output | {"contexts": contexts}}])

    [pair] = service.question(task_id, question_id="q").pairs

    assert [(one.text, one.relevant) for one in pair.chunks] == [
        ("first", True),
        ("stray", False),
        ("again", True),
    ]
    assert (pair.answer, [(one.id, one.search_rank) for one in pair.missed]) == ("yes", [("gold", 2)])
    assert refusal(service.question, task_id, question_id="other").reason == "NOT_FOUND"


def test_corrections_make_a_version_whose_rescore_equals_a_run_on_it(client):
    first, second = (start_numbered(client, 8, name=name) for name in ("first", "second"))
    before = first.wait()
    second.wait()
    assert "has no corrections" in str(refusal(client.apply_corrections, first.id))

    first.correct("q0", add_references=["item 0 is not so good"])
    first.correct("q1", add_relevant=["p0"])
    second.correct("q2", remove_references=["item 2 is fine"], add_references=["something else"])
    second.correct("q4", answerable=False)
    first.correct("q5", add_references=["a slip"])
    assert first.correct("q5", revert=True) is None
    assert [one.question.id for one in first.corrections()] == ["q0", "q1", "q2", "q4"]
    dataset, rescores = applied(client, second.id, all_tasks=True)

    questions, passages = numbered_dataset(8)
    questions[0]["references"].append("item 0 is not so good")
    questions[1]["relevant"]["p0"] = 1
    questions[2]["references"], questions[4]["answerable"] = ["something else"], False
    assert client.upload(questions, passages).id == dataset.id
    assert (dataset.version, dataset.previous_id) == (2, before.task.dataset_id)
    assert [one.task.name for one in rescores] == ["second", "first"]
    assert client.handle("latest").result().task.name == "second"
    assert rescores[0].metric == rescores[1].metric == client.start(dataset.id).wait().metric != before.metric
    assert first.result() == before
    assert {one.dataset_id for one in first.corrections()} == {dataset.id}
    assert applied(client, second.id)[1] == rescores[:1]

    client.handle(rescores[0].task.id).correct("q6", answerable=False)
    third, _ = applied(client, first.id, rescores[0].task.id)
    assert (third.version, third.unanswerable) == (3, 2)


def test_what_could_not_be_applied_is_refused_at_once(client):
    task = start_numbered(client, 4)
    task.wait()
    for changes, cause in [
        ({"add_relevant": ["nowhere"]}, "has no passage 'nowhere'"),
        ({"add_references": [" "]}, "A reference is empty"),
        ({"add_quotes": ["Fact 0 is about item 0"]}, "labelled by passage"),
        ({"add_quotes": ["?!"], "remove_relevant": ["p0"]}, "no letter or digit"),
    ]:
        assert cause in str(refusal(task.correct, "q0", **changes))
    assert refusal(task.correct, "q\0", answerable=False).reason == "NOT_FOUND"
    assert list(task.corrections()) == []


def test_corrections_from_many_people_at_once_all_count_and_go_with_their_data(client):
    task = start_numbered(client, 4)
    dataset_id = task.wait().task.dataset_id
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: task.correct("q0", add_references=[f"answer {n}"]), range(16)))
    task.delete()

    again = start_numbered(client, 4)
    again.wait()
    assert [len(one.question.references) for one in again.corrections()] == [17]
    again.delete()
    client.delete_dataset(dataset_id)
    assert list(start_numbered(client, 4).corrections()) == []


@pytest.mark.parametrize("file_format", ["xlsx", "csv"])
def test_recorded_outputs_get_a_dataset_whose_sheet_loads_as_the_same(service, tmp_path, file_format):
    def turn(name, text, reference, **more):
        question = {"id": name, "text": text, "references": [reference], **more}
        contexts = [{"text": "The museum opens at nine on weekdays."}]
        return {"question": question, "output": {"answer": "At nine", "contexts": contexts}}

    rows = [
        turn(
            "007", f"When does it open, {file_format}?", "At ten", conversation="a", tags={"topic": "hours"}
        ),
        turn("2", "And on Sundays?", "=1+1", conversation="a", tags={"topic": "日期"}),
        turn("3", "What will it cost in 2090?", "Ten euros"),
    ]
    task = service.handle(score(service, rows))
    task.correct("007", remove_references=["At ten"], add_references=["At nine", "9; or 09:00"])
    task.correct("007", add_quotes=["The museum opens at nine"])
    task.correct("3", answerable=False)
    dataset, [rescore] = applied(service, task.id)

    first, later, _ = service.handle(rescore.task.id).pairs()
    assert (first.metric.generation_metrics["answer_match"], first.evidence.ranks) == (1, (1,))
    assert later.question.history[1].content == "At nine"
    assert rescore.metric.generation_metrics["abstention"] == 0
    assert [one.task.id for one in service.evaluations(dataset=dataset.name)] == [rescore.task.id, task.id]
    with (path := tmp_path / f"sheet.{file_format}").open("wb") as file:
        service.export_dataset(dataset.id, file, file_format)
    assert service.upload_file(path).id == dataset.id
    assert "xlsx, csv" in str(refusal(service.export_dataset, dataset.id, io.BytesIO(), "pdf"))


def test_outputs_without_questions_can_be_corrected_but_not_run(client):
    rows = [{"question": {"id": "t1", "relevant": {"a": 1}}, "output": {"retrieved": ["b", "a"]}}]
    task = client.handle(score(client, rows))
    task.correct("t1", add_relevant=["b"])

    dataset, [rescore] = applied(client, task.id)

    assert (rescore.task.status, rescore.metric.retrieval_metrics["mrr"]) == (Status.SUCCEEDED, 1)
    assert "without a text" in str(refusal(client.start, dataset.id))


def test_an_edit_that_is_sent_again_changes_nothing_more():
    rng = random.Random(0)
    for _ in range(500):
        references, added, removed = (tuple(rng.sample("abcde", rng.randrange(4))) for _ in range(3))
        edit = Edit(added, removed, add_relevant=added, remove_relevant=removed)
        once = edit.made_to(Question("q", references=references, relevant=dict.fromkeys(references, 2)))
        twice = edit.made_to(once)
        assert set(once.references) == set(references) - set(removed) | set(added) == set(once.relevant)
        assert (sorted(twice.references), twice.relevant) == (sorted(once.references), once.relevant)


def test_the_manuals_review_raises_the_score(service, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RAGMETER_SERVER", service.address)
    [example] = code("docs/browser.md", "python")

    exec(example, names := {})

    version, mean = capsys.readouterr().out.split()
    before = service.handle(names["run"].id).result().metric.generation_metrics["answer_match"]
    assert (version, float(mean) > before) == ("2", True)
    assert service.upload_file(tmp_path / "questions.xlsx").questions == 60


def test_a_task_is_read_before_its_first_result_and_again_as_it_goes_on(client, backend):
    release = backend.hold_questions()
    task = start_numbered(client, 4)

    assert (list(client.questions(task.id, order_by="stage")), client.overview(task.id).lead_metrics) == (
        [],
        (),
    )
    assert "has not ended" in str(refusal(client.apply_corrections, task.id))
    release.set()
    task.wait()
    assert ids_of(client.questions(task.id, order_by="position")) == ["q0", "q1", "q2", "q3"]
