"""One chat model, asked for structured replies."""

import re
from typing import Any, TypeVar

from evaluation_server.config.judge import JudgeSettings
from evaluation_server.domain.errors import Refused
from evaluation_server.domain.pair import Usage
from evaluation_server.metrics.judge.prompt import Data, Prompt, delimited
from evaluation_server.metrics.judge.replies import Unusable, read_reply
from evaluation_server.models.chat import ChatModel, Completion, Message

T = TypeVar("T")

# Options that some servers and models refuse, and how their errors name them. The first that fits goes.
_OPTIONAL = {
    "lengths": re.compile(r"m(in|ax)Items"),
    "schema": re.compile(r"response.?format|json.?schema|structured.?output", re.IGNORECASE),
    "temperature": re.compile(r"temperature", re.IGNORECASE),
    # Without a limit, vLLM allows what is left of the context.
    "max_tokens": re.compile(r"max_(completion_)?tokens|maximum context length", re.IGNORECASE),
}


def _without_lengths(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    return {
        key: _without_lengths(value) for key, value in schema.items() if key not in ("minItems", "maxItems")
    }


class StructuredChat:
    def __init__(self, model: ChatModel, settings: JudgeSettings) -> None:
        self.model = model
        self._settings = settings
        self._refused: frozenset[str] = frozenset()

    async def complete(self, prompt: Prompt[T], data: Data, complaint: str) -> Completion:
        """`complaint` says what was wrong with the last reply, so that the next is not the same."""
        again = f"\n\nYour last reply could not be used: {complaint}." if complaint else ""
        messages = [Message("system", prompt.instructions + again), Message("user", delimited(data))]
        left_out = self._refused
        while True:
            schema = _without_lengths(prompt.schema(data)) if "lengths" in left_out else prompt.schema(data)
            try:
                completion = await self.model.complete(
                    messages,
                    temperature=None if "temperature" in left_out else self._settings.temperature,
                    max_tokens=None if "max_tokens" in left_out else self._settings.max_tokens,
                    schema=None if "schema" in left_out else schema,
                )
            except Refused as error:
                named = [
                    one for one, name in _OPTIONAL.items() if one not in left_out and name.search(str(error))
                ]
                if error.status not in (400, 422) or not named:
                    raise
                left_out |= {named[0]}
                # A prompt that is too long by itself must not lift the limit for all others.
                self._refused |= left_out - {"max_tokens"}
            else:
                self._refused |= left_out
                return completion

    async def ping(self) -> Usage:
        return (await self.model.complete([Message("user", "Say OK.")], max_tokens=16)).usage

    def read(self, completion: Completion, prompt: Prompt[T], data: Data) -> T:
        if completion.finish_reason == "length":
            raise Unusable(
                f"it was cut off at the token limit (judge.max_tokens = {self._settings.max_tokens})"
            )
        if completion.finish_reason == "content_filter":
            raise Unusable("the server's content filter stopped it")
        reply = read_reply(completion.text, prompt.shape)
        prompt.check(reply, data)
        return reply
