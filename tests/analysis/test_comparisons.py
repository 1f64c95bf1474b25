import grpc
import msgspec
import pytest
from msgspec.structs import replace

from evaluation_server.analysis.comparability import common_basis
from evaluation_server.domain.errors import Conflict
from evaluation_server.domain.evaluation import Evaluation
from ragmeter import AsyncClient
from ragmeter.backend.v1 import session_pb2
from ragmeter.v1 import evaluation_pb2, evaluation_pb2_grpc
from ragmeter.values import LeftOut, SettingChange
from tests.analysis.recorded import compared, row, score
from tests.support.backend import chunks, failing, number_of
from tests.support.service import refusal, start_numbered


def test_a_run_against_itself_differs_by_nothing(command, planted_ids):
    [found] = command.json("compare", planted_ids[0], planted_ids[0])["comparisons"]

    assert (found["verdict"], found["regressions"], len(found["metrics"])) == ("identical", [], 15)
    for one in (*found["metrics"].values(), *found["slices"][0]["metrics"].values()):
        assert [one[key] for key in ("delta", "ci_low", "ci_high", "wins", "losses")] == [0] * 5
        assert (one["p_value"], one["baseline"]) == (1, one["candidate"])


def test_a_gain_that_hides_a_loss_is_told_with_its_slice_questions_and_stage(command, planted_ids):
    [found] = command.json("compare", *planted_ids)["comparisons"]
    total, slices = found["metrics"]["ndcg10"], {one["name"]: one for one in found["slices"]}

    assert (total["verdict"], total["wins"], total["ties"], total["losses"]) == ("better", 160, 10, 30)
    assert found["headline"].startswith("Mixed. On language=zh, ndcg10 fell from 1.000 to 0.250")
    assert slices["language=zh"]["metrics"]["ndcg10"]["delta"] == -0.75
    assert (
        "ndcg10" in slices["language=zh"]["against_total"],
        slices["language=en"]["against_total"].count("ndcg10"),
    ) == (True, 0)
    assert [(one["id"], one["stage"]) for one in found["regressions"]] == [
        (f"zh-{number}", "not_found_by_search") for number in range(30)
    ]
    text = command.run("compare", *planted_ids).stdout
    for shown in (
        found["headline"],
        "worse, against the total",
        "包裹星期一送到",
        "不知道",
        "gold-0 ✓",
        "And 25 more",
    ):
        assert shown in text


async def test_both_clients_get_the_same_result_every_time(service, planted_ids):
    async with AsyncClient(service.address, api_key="") as client:
        assert await client.compare(*planted_ids) == service.compare(*planted_ids)


def test_a_metric_that_never_moved_is_certain_only_if_its_stage_is_unchanged(service):
    metrics = compared(service, [row(n) for n in range(10)], [row(n, 2) for n in range(10)]).metrics

    assert (metrics["rougel"].ci_low, metrics["rougel"].ci_high) == (0, 0)
    assert (metrics["recall"].p_value, metrics["recall"].ci_low) == pytest.approx((1, -0.259), abs=1e-3)


def test_candidates_are_corrected_for_their_number(service):
    baseline, candidate = (score(service, [row(n, 2 if n < low else 1) for n in range(40)]) for low in (6, 0))

    [alone], [among, *_] = (
        service.compare(baseline, candidate),
        service.compare(baseline, candidate, baseline, baseline),
    )

    assert among.metrics["mrr"].p_value == pytest.approx(3 * alone.metrics["mrr"].p_value)
    assert (alone.verdict, among.verdict) == ("better", "no clear difference")


def test_slices_are_corrected_for_their_number(service):
    def rows(hurt):
        return [row(n, 2 if hurt and n < 8 else 1, tags={"topic": str(n // 20)}) for n in range(80)]

    found, alone = (
        compared(service, rows(False), rows(True)),
        compared(service, rows(False)[:20], rows(True)[:20]),
    )

    assert found.slices[0].metrics["mrr"].p_value == pytest.approx(4 * alone.metrics["mrr"].p_value)
    lead = found.slices[0].metrics["ndcg10"]
    assert lead.p_value == pytest.approx(1.5 * 4 * alone.metrics["ndcg10"].p_value)


def test_a_regression_names_the_stage_that_slipped(service):
    before = [row(0), row(1), row(2), row(3, right=False), row(4, 5), row(5)]
    after = [
        row(0, None, search=["gold-0"]),
        row(1, 6),
        row(2, answer="on Friday"),
        row(3, 2, right=False),
        row(4, 5, right=False),
        row(5),
    ]

    found = compared(service, before, after[::-1])

    assert {one.id: one.stage for one in found.regressions} == {
        "en-0": "dropped_by_reranker",
        "en-1": "ranked_low",
        "en-2": "answered_badly",
        "en-3": "ranked_low",
        "en-4": "declined_with_evidence",
    }
    assert all(one.id == one.baseline.id == one.candidate.id for one in found.regressions)


def test_pairs_that_cannot_be_compared_are_counted_by_reason(service):
    found = compared(
        service, [row(n) for n in range(10)], [row(2, answer=None), *(row(n) for n in range(3, 11))]
    )

    assert found.metrics["ndcg10"].left_out == LeftOut(missing=3)
    assert found.left_out == found.metrics["rougel"].left_out == LeftOut(missing=3, not_applicable=1)
    assert "(1 added and 2 removed), so this holds for the 8 that both have" in found.headline
    assert "Left out: 1 of 8 questions (1 metric not applicable)" in found.headline


def test_a_candidate_that_fails_on_many_questions_is_no_winner(client, backend):
    baseline = start_numbered(client, 60).wait().task.id
    backend.reply = lambda asked: session_pb2.KnowledgeQAResponse(
        search=chunks(f"p{number_of(asked)}"), answer=f"item {number_of(asked)} is fine"
    )
    backend.before["KnowledgeQA"] = failing(
        grpc.StatusCode.INVALID_ARGUMENT, when=lambda asked: number_of(asked) % 5 < 2
    )

    [found] = client.compare(baseline, start_numbered(client, 60, params={"temperature": 0.5}).wait().task.id)

    assert found.headline.startswith("Worse. The candidate failed on 24 questions")
    assert (found.metrics["ndcg10"].verdict, found.left_out.backend_error) == (
        "better where it did not fail",
        24,
    )
    assert [one.stage for one in found.regressions] == ["backend_error"] * 24
    assert found.changes == (SettingChange("temperature", "", "0.5"),)
    assert min(found.baseline.latency.p50_ms, found.candidate.latency.p50_ms) > 0


def test_unfinished_tasks_are_refused(client, backend):
    small = start_numbered(client, 4).wait().task.id
    backend.hold_questions()

    assert refusal(client.compare, small, start_numbered(client, 4).id).reason == "WRONG_STATE"
    assert refusal(client.compare, small).reason == "INVALID_ARGUMENT"


def test_tasks_without_a_question_in_common_are_refused(service):
    error = refusal(compared, service, [row(0), row(1)], [row(2)])

    assert (error.reason, "no question has a result in both" in str(error)) == ("SIGNATURE_MISMATCH", True)


def test_tasks_with_other_model_free_metrics_are_scored_alike_and_stay_as_they_were(service):
    baseline = score(service, [row(0)], metrics=["ndcg10", "mrr"])
    candidate = score(service, [row(0, 2)], metrics=["ndcg10", "recall"])
    before = service.handle(candidate).result()

    [found] = service.compare(baseline, candidate)

    assert (found.metrics["mrr"].delta, found.metrics["recall"].delta) == (-0.5, 0)
    assert (found.rescored, "scored again" in found.headline) == (("ndcg10", "mrr", "recall"), True)
    assert found.regressions[0].candidate.scores["mrr"] == 0.5
    [picked] = service.compare(baseline, candidate, metrics=["NDCG@10"])
    assert (list(picked.metrics), picked.rescored) == (["ndcg10"], ())
    assert service.handle(candidate).result() == before


@pytest.mark.parametrize(
    "other", [{"answer": "the parcel arrives on Monday [1]"}, {"contexts": [{"text": "another cut"}]}]
)
def test_equal_scores_of_other_outputs_are_not_identical(service, other):
    found = compared(service, [row(0), row(1)], [row(0), row(1, **other)])

    assert (
        found.headline
        == "No clear difference. The scores are the same, but the outputs differ on 1 question."
    )


def test_grounding_never_leads(service):
    def rows(text):
        return [row(n, contexts=[{"text": text}]) for n in range(20)]

    sides = rows("The parcel arrives on Monday."), rows("Closed.")
    beside, alone = (compared(service, *sides, metrics=[*more, "grounding"]) for more in (["default"], []))

    assert (beside.metrics["grounding"].delta, beside.lead_metrics) == (-1, ("ndcg10", "answer_match"))
    assert (beside.verdict, alone.verdict) == ("no clear difference", "cannot tell")


@pytest.mark.parametrize("change", [{"dictionary": "other"}, {"judges": {"rougel": "other"}}])
def test_scores_made_in_another_way_are_refused(service, planted_ids, change):
    one = msgspec.convert(service.handle(planted_ids[0]).result(), Evaluation, from_attributes=True)

    with pytest.raises(Conflict, match="rescore"):
        common_basis(one, replace(one, signature=replace(one.signature, **change)), ())


@pytest.mark.slow
def test_a_response_stays_small_and_the_client_reads_on_to_the_last_regression(service):
    def rows(rank):
        made = [row(n, rank, answer="长" * 200) for n in range(3000)]
        for one in made:
            one["question"]["id"] += "问" * 500
        return made

    baseline, candidate = (score(service, rows(rank), metrics=["mrr"]) for rank in (1, 2))
    with grpc.insecure_channel(service.address) as channel:
        request = evaluation_pb2.CompareEvaluationsRequest(
            baseline_task_id=baseline, candidate_task_ids=[candidate] * 2
        )
        page = evaluation_pb2_grpc.EvaluationServiceStub(channel).CompareEvaluations(request).comparisons[0]

    assert 0 < len(page.regressions) < page.regression_count == 3000
    assert [one.id for one in service.compare(baseline, candidate)[0].regressions] == [
        one["question"]["id"] for one in rows(1)
    ]


def test_show_adds_the_diagnosis_beside_the_shared_shape(command, planted_ids):
    shown = command.json("show", planted_ids[1], "--worst", "3")

    assert shown["task"]["finished"] == shown["scored"]["ndcg10"] == 200
    assert {stage: count for stage, count in shown["diagnosis"]["stages"].items() if count} == {
        "not_found_by_search": 30,
        "ok": 170,
    }
    assert [case["id"] for case in shown["diagnosis"]["worst"]] == ["zh-0", "zh-1", "zh-2"]
    assert "zh-9" in command.run("show", planted_ids[1]).stdout


def test_users_text_stays_text_in_markdown_and_the_terminal(service, command):
    from markdown_it import MarkdownIt

    nasty = "<img src=x> | [a](http://b) **c** `d` @team \x1b[31m\n\n# e"
    ids = [score(service, [row(0, rank, answer=nasty)], name=nasty) for rank in (1, 2)]

    markdown = command.run("compare", *ids, "--format", "markdown").stdout
    html = MarkdownIt("commonmark").enable("table").render(markdown)

    assert (
        "<td>&lt;img src=x&gt; | [a](http:\u200b//b) **c** `d` @\u200bteam \ufffd[31m #\u200b e</td>" in html
    )
    assert not any(tag in html for tag in ("<img", "<a ", "<code", "<h1"))
    assert "\x1b" not in command.run("compare", *ids).stdout
