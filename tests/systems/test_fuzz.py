import json

import pytest

from evaluation_server.datasets import InvalidDataset, read_outputs
from tests import fuzz


@pytest.mark.slow
async def test_the_fuzzer_runs_and_its_first_cases_give_no_traceback(tmp_path):
    outcomes, findings = await fuzz.fuzz(5, 1, tmp_path)
    assert (findings, outcomes.keys()) == ({}, {"read", "refused"})


def test_a_cell_and_a_column_that_once_gave_a_traceback(tmp_path):
    file, row = tmp_path / "outputs.jsonl", {"question": "Where?", "answer": "Paris", "references": "Paris"}
    file.write_text(json.dumps(row | {"answerable": ["a", 1]}))
    with pytest.raises(InvalidDataset, match="not one text"):
        read_outputs(file)
    file.write_text(json.dumps(row | {"context" + "9" * 5000: "Paris"}))
    assert len(read_outputs(file)) == 1
