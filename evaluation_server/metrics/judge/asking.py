"""Calls to the judge's models: cached, limited, retried and counted."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TypeVar

import msgspec

from evaluation_server.domain.errors import BackendError, Refused
from evaluation_server.domain.pair import Usage
from evaluation_server.domain.store import VerdictCache
from evaluation_server.metrics.judge.models import JudgeModels
from evaluation_server.metrics.judge.prompt import Data, Prompt, delimited, digest
from evaluation_server.metrics.judge.replies import Unusable
from evaluation_server.support.fairness import FairSlots
from evaluation_server.support.outage import OutageDetector, Patience
from evaluation_server.support.sequences import slices

T = TypeVar("T")

_PATIENCE = Patience(
    unanswered_in_a_row=5,
    down="Not asked, because the model is down.",
    failed_from_the_start=50,
    never_worked="Not asked, because the model has yet to give a usable reply.",
)


class Session:
    """What the calls of one pass over a task share."""

    def __init__(
        self,
        models: JudgeModels,
        slots: FairSlots,
        cache: VerdictCache,
        *,
        tenant: str,
        has_worked: bool,
        task_id: str,
    ) -> None:
        self.models, self.slots, self.cache, self.tenant = models, slots, cache, tenant
        self.task_id = task_id
        self.outages = {kind: OutageDetector(_PATIENCE, has_worked) for kind in ("chat", "embedding")}

    def calls(self) -> "JudgeCalls":
        return JudgeCalls(self)


class JudgeCalls:
    """Adds up what its calls consume. A call that fails for good raises Unavailable or BackendError."""

    def __init__(self, session: Session) -> None:
        self.usage: Usage | None = None
        self._session = session
        self._settings = session.models.settings

    async def ask(self, prompt: Prompt[T], data: Data) -> T:
        revision = self._session.models.chat.model.config.revision
        key = digest(revision, self._settings.temperature, prompt.instructions, delimited(data))
        return await self._once("chat", key, prompt.shape, lambda: self._converse(prompt, data))

    async def similarities(self, text: str, others: Sequence[str]) -> list[float]:
        """The cosine between the text and each of the others."""
        embedder = self._session.models.embedder
        config = embedder.config
        texts = [config.query_prefix + one for one in (text, *others)]

        async def compare() -> list[float]:
            rows = []
            for batch in slices(texts, config.batch_size):
                embed = partial(embedder.embed, batch)
                vectors, usage = await self._settings.retry.call(embed, embedder.pacer, self._session.tenant)
                self._spend(usage + Usage(cut_texts=await embedder.count_cut(batch)))
                rows += list(vectors)
            if len(set(map(len, rows))) > 1:
                raise BackendError(f"{embedder.label} gave vectors of different lengths.")
            return [float(rows[0] @ row) for row in rows[1:]]

        key = digest(config.revision, str(config.path), texts)
        return await self._once("embedding", key, list[float], compare)

    async def is_chat_down(self) -> bool:
        return await self._session.outages["chat"].is_down(partial(self._ping, "chat"))

    async def _once(self, kind: str, key: str, shape: type[T], obtain: Callable[[], Awaitable[T]]) -> T:
        cache, tenant = self._session.cache, self._session.tenant
        if (stored := await cache.get(tenant, key)) is None:
            fresh = msgspec.json.encode(await self._guarded(kind, obtain))
            await cache.put(tenant, key, fresh, self._session.task_id)
            # Of two calls on the same input, both take the verdict that later ones will find.
            stored = await cache.get(tenant, key) or fresh
        return msgspec.json.decode(stored, type=shape)

    async def _guarded(self, kind: str, obtain: Callable[[], Awaitable[T]]) -> T:
        outage = self._session.outages[kind]
        # The slot is held between attempts, so that a judge which asks for a pause gets one.
        async with self._session.slots.held_by(self._session.tenant):
            await outage.check(partial(self._ping, kind))
            with outage.watching():
                return await obtain()

    async def _ping(self, kind: str) -> None:
        models = self._session.models
        self._spend(await models.chat.ping() if kind == "chat" else (await models.embedder.embed(["OK"]))[1])

    async def _converse(self, prompt: Prompt[T], data: Data) -> T:
        chat, complaint = self._session.models.chat, ""
        for _ in range(self._settings.attempts):
            try:
                complete = partial(chat.complete, prompt, data, complaint)
                completion = await self._settings.retry.call(complete, chat.model.pacer, self._session.tenant)
                self._spend(completion.usage)
                return chat.read(completion, prompt, data)
            except Unusable as problem:
                complaint = chat.model.quote(str(problem))
                failure = f"{chat.model.label} gave no usable reply: {complaint}."
                failure += f" Its last was: {chat.model.quote(completion.text)}"
            except BackendError as error:
                # With a status it is the server's answer. Without, the reply was garbled.
                if isinstance(error, Refused):
                    raise
                failure = str(error)
        raise Unusable(failure)

    def _spend(self, usage: Usage) -> None:
        self.usage = self.usage + usage if self.usage else usage
