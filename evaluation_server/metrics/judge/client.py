"""One chat model, asked for structured replies."""

import re
from typing import TypeVar

from evaluation_server.config.judge import JudgeSettings
from evaluation_server.domain.errors import Refused
from evaluation_server.domain.pair import Usage
from evaluation_server.metrics.judge.prompt import Data, Prompt, delimited
from evaluation_server.metrics.judge.replies import Unusable, read_reply
from evaluation_server.models.chat import ChatModel, Completion, Message

T = TypeVar("T")

# Options that some servers and models refuse, and how their errors name them.
_OPTIONAL = {
    "schema": re.compile(r"response.?format|json.?schema|structured.?output", re.IGNORECASE),
    "temperature": re.compile(r"temperature", re.IGNORECASE),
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
        while True:
            left_out = self._refused
            try:
                return await self.model.complete(
                    messages,
                    temperature=None if "temperature" in left_out else self._settings.temperature,
                    max_tokens=self._settings.max_tokens,
                    schema=None if "schema" in left_out else prompt.schema(data),
                )
            except Refused as error:
                named = {option for option, name in _OPTIONAL.items() if name.search(str(error))}
                if error.status not in (400, 422) or named <= left_out:
                    raise
                self._refused |= named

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
