import pytest

from tests import fuzz


@pytest.mark.slow
async def test_the_fuzzer_runs_and_its_first_cases_give_no_traceback(tmp_path):
    outcomes, findings = await fuzz.fuzz(5, 1, tmp_path)
    assert (findings, outcomes.keys()) == ({}, {"read", "refused"})
