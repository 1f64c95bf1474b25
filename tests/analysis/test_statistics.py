import numpy as np
import pytest
from scipy import stats

from evaluation_server.analysis import difference
from evaluation_server.analysis.difference import conclude_family
from evaluation_server.analysis.score_table import Column
from evaluation_server.analysis.statistics import differences, holm_corrections, paired_test
from tests.analysis.simulation import simulate


def measure(baseline, candidate, total=None):
    return difference.measure(Column.of(baseline), Column.of(candidate), total)


@pytest.mark.parametrize("shape", ["rouge", "bleu", "ndcg", "0 or 1"])
def test_one_in_twenty_is_a_false_alarm_and_intervals_hold_the_truth(shape):
    rates = simulate(shape, 60, trials=1000)

    assert rates == pytest.approx((0.05, 0.95, 0.95), abs=0.02)


@pytest.mark.parametrize(("shape", "size"), [("rare 1", 10), ("rare 1", 60), ("bleu", 10), ("0 or 1", 10)])
def test_with_few_changes_it_errs_on_the_safe_side(shape, size):
    rates = simulate(shape, size, trials=400)

    assert rates.alarms < 0.06
    assert min(rates.change, rates.mean) > 0.92


def test_ordinary_scores_get_scipys_paired_test():
    baseline, candidate = np.random.default_rng(1).random((2, 50))
    expected, found = stats.ttest_rel(candidate, baseline), paired_test(differences(baseline, candidate))

    assert (found.p_value, *found.interval()) == pytest.approx(
        (expected.pvalue, *expected.confidence_interval())
    )


@pytest.mark.parametrize("ties", [0, 200])
@pytest.mark.parametrize("wins", range(1, 10))
def test_equal_changes_are_significant_when_the_exact_sign_test_is(wins, ties):
    found = paired_test(np.array([0.25] * wins + [0.0] * ties))
    low, high = found.interval()

    assert found.is_significant() == (stats.binomtest(wins, wins).pvalue < 0.05) == (low > 0)
    assert -1 <= low < found.delta <= high <= 1


def test_rounding_is_no_change():
    found = paired_test(differences(np.full(30, 0.1 + 0.2), np.full(30, 0.3)))

    assert (found.delta, found.p_value, found.interval()) == (0, 1, (0, 0))


def test_a_small_slice_of_ties_does_not_rule_out_a_change_seen_elsewhere():
    total = measure(np.array([1.0, 1, 1, 0]), np.ones(4))

    low, high = measure(np.ones(3), np.ones(3), total).test.interval()

    assert (low, high) == pytest.approx((-0.632, 0.632), abs=1e-3)


def test_holm_steps_down_and_keeps_the_order():
    raw = [0.04, 0.01, 0.03, 0.005, 0.0]

    assert np.multiply(raw, holm_corrections(raw)) == pytest.approx([0.06, 0.03, 0.06, 0.02, 0])


def test_verdict_interval_and_p_value_agree_after_correction():
    rng, verdicts = np.random.default_rng(2), set()
    for _ in range(80):
        size = rng.choice([1, 2, 6, 15, 40])
        baseline = rng.choice([0, 0.5, 1], size)
        family = [
            {
                "m": measure(
                    baseline, (baseline + rng.normal(0, 0.2) + rng.choice([-0.3, 0, 0.3], size)).clip(0, 1)
                )
            }
            for _ in range(4)
        ]
        for one in (member["m"] for member in conclude_family(family)):
            verdicts.add(one.verdict)
            assert one.ci_low <= one.delta <= one.ci_high
            assert (one.verdict == "better") == (one.ci_low > 0) == (one.p_value < 0.05 and one.delta > 0)
            assert (one.verdict == "worse") == (one.ci_high < 0) == (one.p_value < 0.05 and one.delta < 0)
    assert verdicts >= {"better", "worse", "no clear difference"}
