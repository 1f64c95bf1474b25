"""Comparing, gating and rescoring after the test set has changed."""

import copy

from ragmeter.values import DatasetChange
from tests.analysis.recorded import compared, row, score
from tests.support.backend import numbered_dataset
from tests.support.service import refusal


def run(client, questions, passages, **options):
    return client.start(client.upload(questions, passages).id, **options).wait().task.id


def drop(client, task, baseline):
    [check] = client.handle(task).gate(baseline=baseline, max_drops={"mrr": 0}).checks
    return check


def test_a_sheet_that_grew_by_five_questions_compares_with_last_week(client):
    questions, passages = numbered_dataset(25)
    old, new = run(client, questions[:20], passages), run(client, questions, passages)

    [found] = client.compare(old, new)

    assert (found.verdict, found.dataset_change) == (
        "identical",
        DatasetChange(added=5, corpus_changed=False),
    )
    assert "(5 added), so this holds for the 20 that both have. The corpus is the same." in found.headline
    assert "5 added" in client.report(old, new)
    assert (drop(client, new, old).result, "5 added" in drop(client, new, old).message) == ("passed", True)
    assert drop(client, old, new).result == "undecided"


def test_tags_play_no_part_and_the_newer_ones_make_the_slices(service):
    tagged = [row(n, tags={"topic": "ab"[n % 2]}) for n in range(8)]

    found = compared(service, [row(n, tags={"old": str(n % 2)}) for n in range(8)], [*tagged, row(9)])

    assert found.dataset_change == DatasetChange(added=1)
    assert [one.name for one in found.slices] == ["topic=a", "topic=b"]


def test_renumbered_rows_are_still_the_same_questions_and_a_reworded_one_is_left_out(service):
    before = [row(n, n % 3 + 1) for n in range(10)]
    after = copy.deepcopy([row(99), *before])
    for number, one in enumerate(after):
        one["question"]["id"] = f"en-{number}"
    reworded = copy.deepcopy(before)
    reworded[4]["question"]["text"] = "Where is my parcel?"

    shifted, changed = compared(service, before, after), compared(service, before, reworded)

    assert (shifted.verdict, shifted.dataset_change) == ("identical", DatasetChange(added=1))
    assert (changed.dataset_change, changed.metrics["mrr"].ties) == (DatasetChange(reworded=1), 9)
    assert drop(service, changed.candidate.task_id, changed.baseline.task_id).result == "undecided"


def corrected(rows):
    for one in (rows := copy.deepcopy(rows)):
        one["question"] |= {"references": ["on Friday"], "relevant": {"other-1": 1}}
    return rows


def test_both_sides_are_scored_against_the_newer_truth_whichever_is_the_baseline(service):
    rows = [row(n, 2, answer="on Friday") for n in range(30)]
    old, new = score(service, rows), score(service, corrected(rows))
    # A later task, but with the earlier ground truth.
    again = service.handle(old).rescore().wait().task.id

    for sides in ((old, new), (new, old), (new, again)):
        [found] = service.compare(*sides)
        assert (found.verdict, found.dataset_change) == ("identical", DatasetChange(corrected=30))
        assert found.metrics["answer_match"].baseline == found.metrics["mrr"].baseline == 1
    assert drop(service, new, old).baseline == 1
    assert service.handle(old).result().metric.retrieval_metrics["mrr"] == 0.5


def test_a_question_that_is_newly_marked_unanswerable_counts_so_on_both_sides(service):
    before = [row(n, answer="I do not know.") for n in range(12)]
    after = [row(n) for n in range(12)]
    for one in after:
        one["question"]["answerable"] = False

    found = compared(service, before, after)

    assert (found.verdict, found.metrics["abstention"].baseline) == ("worse", 1)


def test_a_passage_with_a_new_id_is_no_gain_for_the_candidate(client, backend):
    questions, passages = numbered_dataset(24)
    old_passages = [{**one, "id": one["id"].replace("p1", "was")} for one in passages]
    old_questions = [
        {**one, "relevant": {name.replace("p1", "was"): 1 for name in one["relevant"]}} for one in questions
    ]

    [found] = client.compare(run(client, old_questions, old_passages), run(client, questions, passages))

    assert found.dataset_change == DatasetChange(corrected=11, corpus_changed=True)
    assert (found.metrics["mrr"].wins, found.metrics["mrr"].left_out.not_applicable) == (0, 11)


def test_a_rescore_applies_a_corrected_sheet_without_asking_again(client, backend):
    questions, passages = numbered_dataset(6)
    old = client.handle(run(client, questions[:5], passages, metrics=["exact_match"]))
    questions[0]["references"] = ["item 0 is not so good"]
    sheet = client.upload([*questions[:4], questions[5]], name="sheet")

    fixed = old.rescore(dataset_id=sheet.id).wait()

    assert len(backend.asked) == 5
    assert old.result().metric.generation_metrics == {"exact_match": 0.6}
    assert (fixed.metric.generation_metrics, fixed.task.total) == ({"exact_match": 0.75}, 4)
    assert (fixed.task.status, fixed.task.dataset_name) == ("STATUS_SUCCEEDED", "sheet")
    assert [warning[:20] for warning in fixed.summary.warnings] == ["Left out: 1 question"] * 2


def test_a_rescore_refuses_other_questions_and_passages_that_the_system_never_had(client):
    questions, passages = numbered_dataset(4)
    old = client.handle(run(client, questions, passages))
    questions[0]["relevant"] = {"new": 1}
    grown = client.upload(questions, [*passages, {"id": "new", "text": "A new page."}])
    other = client.upload([{"id": "q0", "text": "Why?"}])

    assert "'new'" in str(refusal(old.rescore, dataset_id=grown.id))
    assert "none of the questions" in str(refusal(old.rescore, dataset_id=other.id))
