"""Questions that have no answer, and systems that decline."""

import pytest

from ragmeter.backend.v1 import session_pb2
from tests.analysis.recorded import compared, row, score
from tests.support.backend import chunks, numbered_dataset

INVENTED, REFUSAL = "It opened in 1932.", "Sorry, the documents do not say."


def unanswerable(number, answer, **marks):
    question = {
        "id": f"u-{number}",
        "text": f"When did shop {number} open?",
        **(marks or {"answerable": False}),
    }
    return {"question": question, "output": {"retrieved": ["other-1"], "answer": answer}}


def build(on_unanswerable, declined=0, **marks):
    answerable = [row(n, answer=REFUSAL) if n < declined else row(n) for n in range(40)]
    return answerable + [unanswerable(n, on_unanswerable, **marks) for n in range(15)]


@pytest.mark.parametrize("marks", [{}, {"references": ["I do not have that information."]}])
def test_a_build_that_begins_to_invent_answers_is_worse(service, marks):
    found = compared(service, build(REFUSAL, **marks), build(INVENTED, **marks))

    assert found.verdict == "worse"
    assert found.lead_metrics == ("ndcg10", "answer_match", "abstention", "answer_rate")
    assert (found.metrics["abstention"].baseline, found.metrics["abstention"].candidate) == (1, 0)
    assert found.metrics["answer_match"].candidate == found.metrics["answer_rate"].candidate == 1
    assert found.regression_stages["answered_unanswerable"] == found.regression_count == 15
    assert "it answered the unanswerable (15)" in found.headline
    assert "Left out" not in found.headline


def test_declining_more_is_no_plain_gain(service):
    found = compared(service, build(INVENTED), build(REFUSAL, declined=20))

    assert found.verdict == "mixed"
    assert (found.metrics["abstention"].verdict, found.metrics["answer_rate"].verdict) == ("better", "worse")
    assert found.candidate.stages["declined_with_evidence"] == 20


def test_without_marks_a_change_in_declining_is_still_reported(service):
    found = compared(service, build(REFUSAL)[:40], build(REFUSAL, declined=10)[:40])

    assert not {"abstention", "answer_rate"} & set(found.metrics)
    assert (found.declined.baseline, found.declined.candidate, found.declined.verdict) == (0, 0.25, "worse")
    assert "It declines more often: in 25.0% of its answers, against 0.0%." in found.headline


def test_an_empty_answer_and_a_hedged_one_are_no_refusals(service):
    answers = ["", "I am not sure, but probably 1932.", REFUSAL]
    handle = service.score([unanswerable(n, answer) for n, answer in enumerate(answers)])

    assert handle.wait().metric.generation_metrics == {"abstention": pytest.approx(1 / 3)}
    assert [pair.declined for pair in handle.pairs()] == [False, False, True]


def test_a_phrase_that_one_task_was_given_counts_in_both(service):
    rows = build("Ask a human!")
    before, after = score(service, rows), score(service, rows, refusals=["ask a human"])

    [found] = service.compare(before, after)

    assert service.handle(before).result().metric.generation_metrics["abstention"] == 0
    assert (found.verdict, found.metrics["abstention"].baseline) == ("identical", 1)


def test_the_fallback_answer_is_a_refusal(client, backend):
    questions, passages = numbered_dataset(2)
    dataset = client.upload([*questions, {"id": "u", "text": "question 9", "answerable": False}], passages)
    backend.reply = lambda asked: session_pb2.KnowledgeQAResponse(search=chunks("p0"), answer="Hmm, tricky!")

    handle = client.start(dataset.id, params={"fallback_answer": "Hmm, tricky!"})

    means = handle.wait().metric.generation_metrics
    assert (dataset.unanswerable, means["abstention"], means["answer_rate"]) == (1, 1, 0)
    stages = {stage: count for stage, count in handle.diagnose().stages.items() if count}
    assert stages == {"declined_with_evidence": 1, "not_found_by_search": 1, "ok": 1}


def test_a_rescore_keeps_what_was_read_unless_it_is_given_new_phrases(service):
    rows = [unanswerable(0, "**Ask** a human [1]"), row(1, answer=REFUSAL)]
    source = service.handle(score(service, rows))

    def read(handle):
        handle.wait()
        return [(pair.declined, pair.answer_characters) for pair in handle.pairs()]

    assert read(source) == read(source.rescore(["hit1"])) == [(False, 11), (True, len(REFUSAL))]
    assert read(source.rescore(refusals=["ask a human"])) == [(True, 11), (True, len(REFUSAL))]
