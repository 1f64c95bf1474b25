"""Values cross the API by their field names, so a field that only one side has would be dropped unseen."""

import importlib
import pkgutil
import typing

import msgspec
import pytest

from evaluation_server import domain
from evaluation_server.domain import backend, dataset, evaluation, pair, review, sweep, task
from evaluation_server.tasks import datasets, reports, submit, uploads
from ragmeter import v1

MESSAGES = {
    name: message
    for module in pkgutil.iter_modules(v1.__path__)
    if module.name.endswith("_pb2")
    for name, message in importlib.import_module(
        f"ragmeter.v1.{module.name}"
    ).DESCRIPTOR.message_types_by_name.items()
}
SAME_NAME = {
    name: value
    for module in pkgutil.iter_modules(domain.__path__)
    for name, value in vars(importlib.import_module(f"evaluation_server.domain.{module.name}")).items()
    if name in MESSAGES and isinstance(value, type) and issubclass(value, msgspec.Struct)
}
MIRRORS = SAME_NAME | {
    "Task": evaluation.TaskView,
    "Dataset": dataset.DatasetInfo,
    "Verdict": pair.Finding,
    "Params": backend.Params,
    "EvaluationRequest": task.Request,
    "EvaluationResponse": evaluation.Evaluation,
    "EvaluationResultResponse": evaluation.Evaluation,
    "WatchEvaluationResponse": task.Event,
    "StartSweepRequest": sweep.SweepRequest,
    "ReportEvaluationsRequest": reports.ReportRequest,
    "UploadDatasetRequest": datasets.UploadPart,
    "RescoreEvaluationRequest": submit.RescoreRequest,
    "ListQuestionsRequest": review.QuestionFilter,
    "CorrectQuestionRequest": review.Edit,
    "FilePart": uploads.FilePart,
    "FileOptions": uploads.FileOptions,
}
# What a servicer reads from the request itself.
READ_APART = {
    "UploadDatasetRequest": {"files", "options"},
    "RescoreEvaluationRequest": {"task_id"},
    "CorrectQuestionRequest": {"task_id", "question_id"},
    "ListQuestionsRequest": {"task_ids", "metrics", "candidate", "offset", "page_size", "page_token"},
}
# A list of ids, and one that a servicer builds from its parts.
WITHOUT_A_VALUE = {"Ranking", "Gate"}


@pytest.mark.parametrize("name", MIRRORS)
def test_a_value_and_its_message_have_the_same_fields(name):
    fields = set(MESSAGES[name].fields_by_name) - READ_APART.get(name, set())
    assert set(typing.get_type_hints(MIRRORS[name])) == fields


def test_every_message_that_is_a_value_is_checked():
    assert {name for name in MESSAGES if not name.endswith(("Request", "Response"))} - set(
        MIRRORS
    ) == WITHOUT_A_VALUE
