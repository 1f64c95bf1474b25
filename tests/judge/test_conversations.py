"""What the judge sees of a conversation, and how it tells refusals."""

from tests.judge.scripted import finished, row, values
from tests.support.service import running_service


def test_judges_see_the_history_and_the_check_of_a_claim_sees_the_question(start_service, judge):
    rows = [
        row("1", "A physicist", "Who was Einstein?", ["A physicist"], ["A physicist"]),
        row("2", "1955", "When did he die?", ["1955"], ["1955"]),
    ]
    for one in rows:
        one["question"]["conversation"] = "c"
    metrics = ["correctness", "faithfulness", "answer_relevance", "context_relevance"]

    start_service(judge.toml()).score(rows, metrics=metrics).wait()

    history = [
        {"role": "user", "content": "Who was Einstein?"},
        {"role": "assistant", "content": "A physicist"},
    ]
    for kind in ("correctness", "claims", "support", "answer_relevance", "context_relevance"):
        seen = {data["question"]: data.get("history") for data in judge.asked(kind)}
        assert seen == {"Who was Einstein?": None, "When did he die?": history}


def unanswerable(answers):
    rows = [row(str(at), answer, f"Why {at}?") for at, answer in enumerate(answers)]
    for one in rows:
        one["question"]["answerable"] = False
    return [*rows, row("real", "I will pass", "When?", ["Monday"])]


def test_a_judge_tells_refusals_that_no_phrase_does(start_service, judge):
    rows = unanswerable(["I will pass", "Because", "", "Ask a human"])

    evaluation, pairs = finished(start_service(judge.toml()).score(rows, refusals=["ask a human"]))

    assert values(pairs, "abstention") == {"0": 1, "1": 0, "2": 0, "3": 1, "real": None}
    assert values(pairs, "answer_rate")["real"] == 0
    assert [pair.declined for pair in pairs.values()] == [True, False, False, True, True]
    assert (judge.calls, set(evaluation.signature.judges)) == (3, {"abstention", "answer_rate"})


def test_tasks_with_and_without_a_judge_are_compared_by_phrases(start_service, judge, tmp_path):
    rows = unanswerable(["I will pass"] * 10)
    with running_service(tmp_path / "plain") as without, (tmp_path / "plain.jsonl").open("wb") as file:
        plain = without.score(rows)
        plain.wait()
        plain.export(file)
    client = start_service(judge.toml())

    [found] = client.compare(tmp_path / "plain.jsonl", client.score(rows).wait().task.id)

    assert (found.verdict, found.metrics["abstention"].candidate, found.declined) == ("identical", 0, None)
