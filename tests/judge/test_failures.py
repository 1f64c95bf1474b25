import json
import threading
import time

import grpc
import pytest

from evaluation_server.support import outage
from ragmeter import Status
from tests.judge.scripted import USUAL, finished, grade, items, kind_of, row, values
from tests.support.backend import chunks, failing, number_of, standard_reply
from tests.support.cluster import both_runners
from tests.support.model_server import CHAT, Reply, completion
from tests.support.processes import eventually
from tests.support.service import start_numbered

GOOD = json.dumps(grade("correct"))
BAD = json.dumps(grade("incorrect"))
ONE = [row("a", "x", references=["x"], contexts=["x"])]


@pytest.fixture
def client(start_service, backend, judge):
    return start_service(backend.toml() + judge.toml("attempts = 3"))


def numbered(count):
    return [row(f"q{n}", f"x {n}", references=["x"]) for n in range(count)]


def test_a_verdict_is_found_however_it_is_wrapped(client, judge):
    replies = [
        f"```json\n{GOOD}\n```",
        f"<think>Perhaps {BAD}?</think>\n{GOOD}",
        f"{BAD} No.</think>{GOOD}",
        f"Here {{is}} my verdict: {GOOD} Hope it helps!",
        '{"verdict": " Correct", "confidence": 3}',
        '{"reason": "It has </think> and {braces}.", "verdict": "correct"}',
    ]
    judge.replies["correctness"] = lambda data: replies[int(data["answer"][2:])]
    result = client.score(numbered(len(replies)), metrics=["correctness"]).wait()
    assert (result.metric.generation_metrics, result.task.failed) == ({"correctness": 1}, 0)
    assert judge.calls == len(replies)


def test_an_unusable_reply_is_retried_then_fails_that_metric_alone(client, judge):
    replies = [
        ("Looks right to me!", "no JSON object"),
        ("", "empty"),
        (completion(None), "empty"),
        (f"<think>{GOOD}", "empty"),
        (completion(GOOD, "length"), "cut off"),
        (GOOD[:-5], "no JSON object"),
        ("{}", "another shape"),
        ('{"verdict": "excellent"}', "not one of those allowed"),
        (f"The answer says {GOOD}, but {BAD}", "several different verdicts"),
        (Reply(b"<html>"), "does not fit"),
    ]
    judge.replies["correctness"] = lambda data: replies[int(data["answer"][2:])][0]
    result, pairs = finished(client.score(numbered(len(replies)), metrics=["correctness", "contains"]))

    for at, (_, cause) in enumerate(replies):
        assert cause in pairs[f"q{at}"].metric_errors["correctness"]
    assert (result.task.status, result.scored) == (Status.PARTIAL, {"contains": 10})
    assert (result.summary.metric_failures, judge.calls) == ({"correctness": 10}, 30)
    assert result.summary.judge_usage.prompt_tokens == 2700


@pytest.mark.parametrize(
    ("kind", "reply", "cause"),
    [
        ("claims", {"kind": "statement", "claims": [" "]}, "lists no claim"),
        ("claims", {"claims": []}, "another shape"),
        ("claims", {"kind": "refusal", "claims": ["x"]}, "but lists claims"),
        ("support", items([]), "one verdict for each of the 1 claims"),
        ("support", items(["supported"] * 2), "one verdict for each of the 1 claims"),
        ("support", {"verdicts": [{"number": 2, **grade("supported")}]}, "by number"),
    ],
)
def test_lists_that_do_not_fit_are_no_pass(client, judge, kind, reply, cause):
    judge.replies[kind] = lambda _: reply
    result, pairs = finished(client.score(ONE, metrics=["faithfulness"]))
    assert cause in pairs["a"].metric_errors["faithfulness"]
    assert (result.scored, len(judge.asked(kind))) == ({}, 3)


def test_a_late_verdict_fails(start_service, judge):
    judge.replies["correctness"] = lambda _: Reply(completion(GOOD).body, delay=5)
    client = start_service(judge.toml("attempts = 2\ntimeout = 0.3"))
    _, pairs = finished(client.score(ONE, metrics=["correctness"]))
    assert "within 0.3 s" in pairs["a"].metric_errors["correctness"]
    assert judge.calls == 2


def test_passing_faults_and_refused_options_are_overcome(client, judge):
    judge.server.script(
        CHAT,
        Reply({"error": "This response_format type is unavailable"}, 400),
        Reply({"error": "Unsupported value: 'temperature'"}, 400),
        Reply({}, 429),
        completion("Hmm."),
    )
    assert client.score(ONE, metrics=["correctness"]).wait().metric.generation_metrics == {"correctness": 1}
    last = judge.server.bodies(CHAT)[-1]
    assert not {"response_format", "temperature"} & last.keys()
    assert "could not be used: it holds no JSON" in last["messages"][0]["content"]


def test_resuming_repeats_only_the_failed_judging(client, backend, judge):
    judge.replies["correctness"] = lambda data: "?" if "item 3" in data["answer"] else GOOD
    handle = start_numbered(client, 5, metrics=["mrr", "correctness", "context_relevance"])
    partial, before = finished(handle)
    assert (partial.task.status, partial.task.failed) == (Status.PARTIAL, 1)

    judge.replies["correctness"] = lambda _: BAD
    calls, backend_calls = judge.calls, backend.calls.copy()
    handle.resume()
    result, after = finished(handle)

    assert (result.task.status, judge.calls) == (Status.SUCCEEDED, calls + 1)
    assert set(backend.calls - backend_calls) <= {"ListModels"}
    assert result.metric.generation_metrics == {"correctness": 0.8}
    assert result.metric.retrieval_metrics == partial.metric.retrieval_metrics
    assert after["q3"].verdicts[1:] == before["q3"].verdicts
    assert result.summary.judge_usage.prompt_tokens == 100 * judge.calls


@pytest.mark.parametrize("status", [503, 401])
def test_a_judge_that_is_down_is_left_alone_until_the_resume(client, judge, status):
    judge.server.chat = lambda _: Reply({"error": "down"}, status)
    handle = client.score(numbered(300), metrics=["correctness", "contains"])
    result = handle.wait()
    assert (result.scored, result.summary.metric_failures) == ({"contains": 300}, {"correctness": 300})
    assert judge.calls <= 40

    judge.server.chat = judge.reply
    handle.resume()
    assert handle.wait().scored == {"contains": 300, "correctness": 300}


def test_a_judge_that_comes_back_is_used_again(start_service, judge, monkeypatch):
    monkeypatch.setattr(outage, "_PING_SECONDS", 0)
    judge.server.script(CHAT, *[Reply({}, 503)] * 7)
    client = start_service(judge.toml("attempts = 1\nconcurrency = 1"))
    assert client.score(numbered(20), metrics=["correctness"]).wait().scored == {"correctness": 13}


def test_inputs_that_break_the_judge_do_not_hold_up_the_rest(client, judge):
    judge.replies["correctness"] = lambda data: Reply({}, 500) if int(data["answer"][2:]) < 30 else GOOD
    assert client.score(numbered(40), metrics=["correctness"]).wait().scored == {"correctness": 10}


def test_a_judge_that_never_makes_sense_is_given_up(client, judge):
    judge.server.chat = lambda _: "Lovely weather."
    assert client.score(numbered(300), metrics=["correctness"]).wait().task.failed == 300
    assert judge.calls <= 3 * 58


def test_the_judge_has_its_own_limit_and_adds_no_latency(start_service, backend, judge):
    in_flight, seen = [], []

    def slow(_):
        in_flight.append(1)
        seen.append(len(in_flight))
        time.sleep(0.4)
        in_flight.pop()
        return GOOD

    judge.replies["correctness"] = slow
    client = start_service(backend.toml() + judge.toml("concurrency = 3"))
    result = start_numbered(client, 6, metrics=["correctness"], concurrency=1).wait()
    assert (max(seen), backend.most_in_flight) == (3, 1)
    assert result.summary.latency.p50_ms < 400


@both_runners
@pytest.mark.parametrize("failed_before", [False, True])
def test_a_cancel_keeps_the_answers_that_wait_for_the_judge(client, backend, judge, failed_before):
    judge.replies["correctness"] = lambda data: GOOD if "item 2" in data["answer"] else Reply(delay=60)
    if failed_before:
        backend.before["KnowledgeQA"] = failing(grpc.StatusCode.INVALID_ARGUMENT, times=6)
    handle = start_numbered(client, 6, metrics=["mrr", "correctness"])
    if failed_before:
        assert handle.wait().task.failed == 6
        handle.resume()
    eventually(lambda: judge.calls == 6 and "correctness" in handle.result().scored)
    handle.cancel()
    assert handle.wait().task.status is Status.CANCELLED

    asked, created = len(backend.asked), len(backend.created)
    judge.replies["correctness"] = lambda _: GOOD
    handle.resume()
    result = handle.wait()
    assert (result.task.status, result.scored) == (Status.SUCCEEDED, {"mrr": 6, "correctness": 6})
    assert (len(backend.asked), len(backend.created), judge.calls) == (asked, created, 11)


@pytest.mark.slow
def test_a_kill_keeps_them_too_and_the_flags_resume_it(cli, backend, judge):
    cli.configure(backend.toml())
    rows = "".join(f"question {n},item {n},Fact {n}\n" for n in range(30))
    (cli.folder / "set.csv").write_text("question,answer,context\n" + rows)
    judge.replies["correctness"] = lambda _: Reply(delay=60)
    # Leaves gaps among the stored answers.
    release = threading.Event()
    backend.before["KnowledgeQA"] = lambda request, _: number_of(request) in (1, 4) and release.wait(60)
    backend.reply = lambda request: type(standard_reply(request))(answer=f"item {number_of(request)}")
    process = cli.spawn("run", "set.csv", "-m", "correctness", "--concurrency", 3, *judge.flags)
    eventually(lambda: judge.calls == 8 and len(backend.asked) == 19)
    process.kill()
    release.set()
    judged = {int(data["question"].split()[1]) for data in judge.asked("correctness")}
    task_id = process.stderr.split("Task ")[1].split()[0]

    assert "--judge-url" in cli.run("resume", task_id, status=2).stderr
    judge.replies["correctness"] = USUAL["correctness"]
    result = cli.json("resume", task_id, *judge.flags)
    assert (result["scored"], result["metric"]["generation_metrics"]) == (
        {"correctness": 30},
        {"correctness": 1},
    )
    assert judged.isdisjoint(map(number_of, backend.asked[19:]))


def test_an_omitted_answer_or_list_counts_as_empty(client, backend, judge):
    def reply(request):
        full = standard_reply(request)
        if field := {1: "answer", 2: "search"}.get(number_of(request)):
            full.ClearField(field)
        return full

    backend.reply = reply
    judge.replies["support"] = lambda _: items(["supported"])
    result, pairs = finished(start_numbered(client, 3, metrics=["correctness", "faithfulness"]))

    assert values(pairs, "correctness") == {"q0": 0.5, "q1": 0, "q2": 1}
    assert values(pairs, "faithfulness") == {"q0": 1, "q1": 0, "q2": 0}
    assert [kind_of(body) for body in judge.server.bodies(CHAT)].count("correctness") == 2
    assert result.summary.judge_usage.prompt_tokens == 100 * judge.calls


def test_a_system_that_returns_no_text_gets_no_faithfulness_from_its_empty_lists(client, backend):
    backend.reply = lambda request: type(standard_reply(request))(
        answer="x", search=chunks(*["elsewhere"] * number_of(request))
    )
    result = start_numbered(client, 2, metrics=["mrr", "faithfulness"]).wait()
    assert (result.task.status, result.scored) == (Status.SUCCEEDED, {"mrr": 2})
