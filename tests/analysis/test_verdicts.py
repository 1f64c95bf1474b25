"""Whether the verdict is the one that people would give."""

import pytest

from tests.analysis import people
from tests.analysis.recorded import compared, row, score
from tests.analysis.simulation import verdict_rates

FACTS = [(f"How long is the warranty on model {n}?", f"{n + 2} months") for n in range(60)]


def answers(form, wrong=0, reference="{fact}"):
    def fact_of(at, fact):
        return f"{at + 100} months" if wrong and at % wrong == 0 else fact

    return [
        people.recorded(at, question, [reference.format(fact=fact)], form.format(fact=fact_of(at, fact)))
        for at, (question, fact) in enumerate(FACTS)
    ]


SENTENCE = "The warranty runs for {fact} from the day of delivery, and covers parts, labour and shipping."


def test_a_change_of_style_is_told_with_its_cause_its_lengths_and_a_way_to_find_out(service, command):
    ids = [score(service, answers(form, reference=SENTENCE)) for form in (SENTENCE, "{fact}")]

    [found] = service.compare(*ids)

    assert (found.verdict, found.lead_metrics) == ("cannot tell", ("answer_match",))
    assert all(
        words in found.headline for words in ("the answers got shorter", "judge", "read the questions")
    )
    assert (found.baseline.answer_characters, found.candidate.answer_characters) == (96, 9)
    assert (len(found.regressions), found.metrics["rougel"].verdict) == (60, "cannot tell")
    assert "96 in the baseline, 9 in the candidate" in command.run("compare", *ids).stdout
    assert service.compare(*ids, metrics=["rougel"])[0].verdict == "cannot tell"


@pytest.mark.parametrize("reference", ["{fact}", SENTENCE])
@pytest.mark.parametrize("forms", [(SENTENCE, "{fact}"), ("{fact}", SENTENCE)])
def test_wrong_numbers_are_a_loss_whichever_way_the_style_goes(service, reference, forms):
    found = compared(service, answers(forms[0], reference=reference), answers(forms[1], 3, reference))

    assert found.verdict == "worse"
    assert sorted(int(one.id) for one in found.regressions) == list(range(0, 60, 3))


def test_rouge_leads_when_it_is_named(service):
    found = compared(service, answers("{fact}"), answers("{fact}", wrong=3), metrics=["rougel"])

    assert (found.verdict, found.lead_metrics, found.rescored) == ("worse", ("rougel",), ())


def test_a_clear_result_in_retrieval_stands_beside_a_change_of_style(service):
    found = compared(service, [row(n, 3) for n in range(30)], [row(n, answer="Monday") for n in range(30)])

    assert (found.verdict, found.metrics["rougel"].verdict) == ("better", "cannot tell")


def test_french_and_german_are_slices_of_their_own(service):
    texts = [
        "When does parcel {} arrive?",
        "Quand arrive le colis numéro {} ?",
        "Wann kommt das Paket {} an?",
    ]
    rows = [row(n) for n in range(12)]
    for at, one in enumerate(rows):
        one["question"]["text"] = texts[at % 3].format(at)

    slices = compared(service, rows, rows).slices

    assert [(one.name, one.questions) for one in slices] == [
        (f"language={code}", 4) for code in ("de", "en", "fr")
    ]


def test_the_verdict_as_a_whole_has_one_false_alarm_in_twenty_and_finds_a_loss_in_one_language():
    assert 0.025 <= verdict_rates(trials=600)["alarms"] <= 0.065
    assert verdict_rates(trials=50, chinese_loss=0.4)["found"] >= 0.9


@pytest.mark.slow
def test_verdicts_and_scores_agree_with_people(service, shared_data):
    kappa, verdicts = people.evouna(service, shared_data)
    completeness, faithfulness = people.mtrag(service, shared_data)
    print(kappa, verdicts, completeness, faithfulness)

    assert not any(set(both) == {"better", "worse"} for both in verdicts.values())
    assert sum(theirs == ours for theirs, ours in verdicts.values()) >= 8
    assert (kappa >= 0.74, completeness >= 0.38, faithfulness >= 0.60) == (True, True, True)


@pytest.mark.slow
@pytest.mark.parametrize("size", [100, None])
@pytest.mark.parametrize("long_references", [False, True])
@pytest.mark.parametrize("language", ["en", "zh"])
def test_planted_changes(service, shared_data, language, long_references, size):
    questions = people.xquad(shared_data, language)[:size]

    def task(*change):
        return score(service, people.planted(questions, language, long_references, *change))

    def verdict(baseline, candidate):
        return service.compare(baseline, candidate, regression_limit=1)[0].verdict

    right = {style: task(style) for style in people.STYLES}
    restyled = {(a, b): verdict(right[a], right[b]) for a in right for b in right if a != b}
    faulty = {
        (style, fault): verdict(right["plain"], task(style, fault))
        for style in people.STYLES
        for fault in ("wrong", "declined")
    }

    assert {change: one for change, one in restyled.items() if one in ("better", "worse", "mixed")} == {}
    assert {change: one for change, one in faulty.items() if one != "worse"} == {}
