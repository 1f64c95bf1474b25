"""The values of a question that a body template or a function can ask for by name."""

from collections.abc import Collection, Mapping
from typing import Any

from ragmeter.backend.v1 import session_pb2
from ragmeter.v1 import params_pb2

NAMES = ("knowledge_base_id", "history", *params_pb2.Params.DESCRIPTOR.fields_by_name)


def inputs_of(request: session_pb2.KnowledgeQARequest) -> dict[str, Any]:
    """Only the values that are set."""
    values = {field.name: value for field, value in request.params.ListFields()}
    if "search_top_k" in values:
        values.setdefault("top_k", values["search_top_k"])
    if request.knowledge_base_id:
        values["knowledge_base_id"] = request.knowledge_base_id
    if request.history:
        values["history"] = [{"role": turn.role, "content": turn.content} for turn in request.history]
    return values


def ignored(values: Mapping[str, Any], taken: Collection[str]) -> list[str]:
    """Settings that the result would record although the system never saw them."""
    # Ragmeter cuts the list to top_k itself, and sends that length as search_top_k unasked.
    honoured = {*taken, "top_k"}
    if values.get("search_top_k") == values.get("top_k"):
        honoured.add("search_top_k")
    return [name for name in values if name not in honoured]
