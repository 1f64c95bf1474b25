"""Finds the stages in an endpoint's reply."""

import json
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError

from evaluation_server.domain.errors import InvalidInput
from evaluation_server.systems.http.section import HttpBackend
from ragmeter.backend.reply import STAGES, BadReply, describe, to_response
from ragmeter.backend.v1 import session_pb2


class _Expression:
    def __init__(self, setting: str, source: str) -> None:
        self._setting = setting
        self.source = source
        try:
            self._parsed = jmespath.compile(source) if source else None
        except JMESPathError:
            raise InvalidInput(f"`{setting}` is not a valid JMESPath expression: {source}") from None

    def find(self, document: Any) -> Any:
        try:
            return self._parsed.search(document) if self._parsed else None
        except (JMESPathError, TypeError, ValueError) as error:
            raise BadReply(f"`{self._setting}` cannot be evaluated: {error}") from None


class ReplyReader:
    def __init__(self, config: HttpBackend) -> None:
        self._stages = {
            stage: _Expression(stage, source) for stage in STAGES if (source := getattr(config, stage))
        }
        if not self._stages:
            raise InvalidInput("`answer`, `retrieved` and `search` are all turned off; keep at least one.")
        self._error = _Expression("error", config.error)
        self._id = _Expression("chunk_id", config.chunk_id)
        self._text = _Expression("chunk_text", config.chunk_text)

    def read(self, document: Any) -> session_pb2.KnowledgeQAResponse:
        if error := self._error.find(document):
            raise BadReply(f"there is an error: {json.dumps(error, ensure_ascii=False)}")
        fields = {stage: expression.find(document) for stage, expression in self._stages.items()}
        if all(value is None for value in fields.values()) and not self._reaches_a_null(document):
            wanted = ", ".join(expression.source for expression in self._stages.values())
            raise BadReply(
                f"none of {wanted} was found: it is {describe(document)}. "
                "Set `answer` and `retrieved` for this backend in ragmeter.toml"
            )
        for stage in ("retrieved", "search"):
            if isinstance(fields.get(stage), list):
                fields[stage] = [self._chunk(item, stage) for item in fields[stage]]
        return to_response(fields)

    def _reaches_a_null(self, document: Any) -> bool:
        """JMESPath gives null both for a null and for a missing key; this tells the two apart."""
        marked = _nulls_as_lists(document)
        return any(expression.find(marked) is not None for expression in self._stages.values())

    def _chunk(self, item: Any, stage: str) -> Any:
        chunk = {"id": self._id.find(item), "text": self._text.find(item)}
        if any(value is not None for value in chunk.values()):
            return chunk
        if isinstance(item, dict):
            raise BadReply(f"an item of {stage} is {describe(item)}. Set `chunk_id` or `chunk_text`")
        if isinstance(item, str) and not (self._id.source and self._text.source):
            return {"id" if self._id.source else "text": item}
        return item


def _nulls_as_lists(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: _nulls_as_lists(value) for key, value in node.items()}
    if isinstance(node, list):
        return [_nulls_as_lists(value) for value in node]
    return [] if node is None else node
