"""Files that a caller sends as bytes, and the reports and exports that it gets back."""

import csv
import io
import logging

import grpc
import pytest

from evaluation_server.datasets import ReadOptions, read_dataset
from ragmeter.v1 import dataset_pb2, dataset_pb2_grpc
from tests.support.reports import overview_of
from tests.support.service import refusal

SHEET = "Prompt,answer,relevant\n学校在哪里？,北京,school\n"


@pytest.fixture
def sheet(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "school.md").write_text("学校在北京。", "gb18030")
    (tmp_path / "q.csv").write_text(SHEET, "gb18030")
    return tmp_path / "q.csv"


def test_the_server_reads_a_sheet_and_a_folder_as_the_command_line_does(client, sheet, caplog):
    options = {"corpus": sheet.with_name("docs"), "columns": {"question": "Prompt"}, "encoding": "gb18030"}

    with caplog.at_level(logging.WARNING, "ragmeter"):
        stored = client.upload_file(sheet, **options)

    assert (stored.id, stored.name, stored.passages) == (
        read_dataset(sheet, ReadOptions(**options)).info.id,
        "q",
        1,
    )
    assert "q.csv was read as gb18030." in caplog.messages


def test_an_error_names_the_file_and_the_option_but_no_flag_or_path(client, sheet):
    message = str(refusal(client.upload_file, sheet, encoding="gb18030"))

    assert (message.startswith("q.csv, header"), "options.columns" in message, "--" in message) == (
        True,
        True,
        False,
    )
    assert list(client.datasets()) == []


def test_files_are_held_to_the_limits(start_service, sheet):
    client = start_service("[limits]\ndataset_bytes = 20")

    assert (
        refusal(client.upload_file, sheet).reason
        == refusal(client.score_file, sheet).reason
        == "LIMIT_EXCEEDED"
    )


@pytest.mark.parametrize("name", ["../q.csv", "/tmp/q.csv", "a/../../q.csv", "", "."])
def test_a_name_cannot_leave_the_upload(client, name):
    request = dataset_pb2.UploadDatasetRequest(files=[{"name": name, "content": b"question\nWhy?\n"}])
    with (
        grpc.insecure_channel(client.address) as channel,
        pytest.raises(grpc.RpcError, match="cannot name a file"),
    ):
        dataset_pb2_grpc.DatasetServiceStub(channel).UploadDataset(iter([request]))


def test_a_file_of_outputs_is_scored_exported_and_reported(client, tmp_path):
    path, exported = tmp_path / "outputs.csv", io.BytesIO()
    path.write_text(
        "id,reference,response\n" + "".join(f"{n},Oslo,{'It is Oslo. ' * 50}\n" for n in range(2000))
    )

    handle = client.score_file(path, metrics=["answer_match"])

    assert handle.wait().scored == {"answer_match": 2000}
    handle.export(exported, "csv")
    assert [row["answer_match"] for row in csv.DictReader(io.StringIO(exported.getvalue().decode()))] == [
        "1.0"
    ] * 2000
    assert "| answer_match | 1.0000 |" in client.report(handle.id, format="markdown")
    [shown] = overview_of(client.report(handle.id))["tasks"]
    assert {stage: count for stage, count in shown["stages"].items() if count} == {"ok": 2000}
    assert refusal(client.report, handle.id, format="pdf").reason == "INVALID_ARGUMENT"
