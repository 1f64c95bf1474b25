"""Tests a backend against the contracts, with the calls that an evaluation makes."""

import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Literal

from msgspec import Struct

from evaluation_server.domain.backend import (
    Backend,
    Chunk,
    IndexSettings,
    ModelType,
    Offer,
    Params,
    Query,
    Reply,
)
from evaluation_server.domain.dataset import Passage
from evaluation_server.domain.errors import BackendError, RagmeterError
from evaluation_server.domain.pair import Output
from evaluation_server.support.concurrency import uninterrupted

QUESTION = "When does the lighthouse keeper feed the cormorants?"
REPLIES = "replies to a question"

_ANSWERING = Passage(
    "check-1", "The lighthouse keeper does feed the cormorants at dawn, when the tide is out."
)
_REPLACEMENT = Passage(
    "check-4", "Since May the lighthouse keeper does feed the cormorants at noon, when it is dry."
)
_OTHERS = (
    Passage("check-2", "Sourdough needs flour, water, salt and patience."),
    Passage("check 3/仓库", "仓库周日不发货。"),
)
_TOP_K = 10


class CheckResult(Struct, frozen=True, omit_defaults=True):
    check: str
    outcome: Literal["passed", "failed"]
    detail: str
    # For an HTTP endpoint: what its reply holds, and the TOML that would read the rest.
    found: tuple[str, ...] = ()
    settings: str = ""


Step = Callable[[], Awaitable[str | None]]


class Checker:
    """Each step raises what is wrong, or may return a remark."""

    def __init__(
        self, backend: Backend, tenant: str, report: Callable[[CheckResult], None], chat_model_id: str = ""
    ) -> None:
        self._chat_model_id = chat_model_id
        self._backend = backend
        self._tenant = tenant
        self._report = report
        self._offer = Offer((), ingest=False, rerank=False, answer=False)
        self._base = ""
        self._question = QUESTION
        # Clean-up asks once more, unless that would keep an interrupted or failing check waiting.
        self._can_ask = False

    async def run(self, knowledge_base_id: str = "", question: str = QUESTION) -> None:
        """A backend that cannot ingest, or one of its knowledge bases, is only asked `question`."""
        if not await self._step("lists its models", self._lists_models):
            return
        if knowledge_base_id or not self._offer.ingest:
            self._base, self._question = knowledge_base_id, question
            if not knowledge_base_id or await self._step("describes the knowledge base", self._describes):
                await self._step(REPLIES, self._replies)
            return
        self._base = str(uuid.uuid4())
        try:
            self._can_ask = await self._use_temporary_base()
        finally:
            await uninterrupted(self._clean_up())

    async def _use_temporary_base(self) -> bool:
        if not await self._step("creates a knowledge base", self._create):
            return False
        await self._step("takes a repeated create", self._create)
        await self._step("describes the knowledge base", self._describes)
        if not await self._step("ingests passages", lambda: self._ingest(_ANSWERING)):
            return False
        if not await self._step(REPLIES, self._replies):
            return False
        if await self._step("finds a passage right after ingesting", lambda: self._finds(_ANSWERING)):
            await self._step("replaces the passages on a repeated ingest", self._replaces)
        return True

    async def _clean_up(self) -> None:
        await self._step("deletes the knowledge", self._deletes_knowledge)
        if await self._step(f"deletes knowledge base {self._base}", self._deletes_base):
            await self._step("takes repeated deletes", self._deletes_again)

    async def _step(self, name: str, step: Step) -> bool:
        try:
            remark = await step()
        except RagmeterError as error:
            self._report(CheckResult(name, "failed", str(error)))
            return False
        self._report(CheckResult(name, "passed", remark or ""))
        return True

    async def _lists_models(self) -> str:
        offer = self._offer = await self._backend.offer(self._tenant)
        if not all(model.id for model in offer.models):
            raise BackendError("A model has no id.")
        defaults = [model.type for model in offer.models if model.is_default]
        if len(defaults) > len(set(defaults)):
            raise BackendError("Two models of one type are both marked as the default.")
        models = ", ".join(f"{model.id} ({model.type})" for model in offer.models) or "no models"
        return f"{models}; {'it ingests' if offer.ingest else 'it is evaluated in place'}"

    async def _create(self) -> None:
        index = IndexSettings(self._model("embedding"))
        await uninterrupted(self._backend.create_knowledge_base(self._tenant, self._base, index))

    async def _describes(self) -> None:
        if await self._backend.index_settings(self._tenant, self._base) is None:
            raise BackendError(f"GetKnowledgeBase does not find {self._base}.")

    async def _ingest(self, answering: Passage) -> None:
        async def batches() -> AsyncIterator[Sequence[Passage]]:
            yield _OTHERS
            yield (answering,)

        count = (await self._backend.ingest(self._tenant, self._base, batches)).passage_count
        sent = len(_OTHERS) + 1
        if count != sent:
            raise BackendError(f"passage_count is {count}, but {sent} passages were sent, in two messages.")

    async def _replies(self) -> str:
        rerank_model_id = self._model("rerank")
        reply = await self._ask(rerank_model_id)
        if reply.search is None and reply.rerank is None and reply.answer is None:
            raise BackendError("The reply has no list and no answer, so there is nothing to score.")
        if rerank_model_id and reply.search and reply.rerank is None:
            raise BackendError(f"It was to rerank with {rerank_model_id!r}, but `rerank` is unset.")
        if not all(chunk.passage_id or chunk.text for chunk in _chunks(reply)):
            raise BackendError("A chunk has neither a passage id nor a text.")
        if not Output(stage_latency_ms=reply.stage_latency_ms, usage=reply.usage).has_sound_figures:
            raise BackendError("A stage latency or a usage is negative or not a number.")
        return _summary(reply)

    async def _finds(self, wanted: Passage) -> str | None:
        reply = await self._ask()
        if reply.search is None and reply.rerank is None:
            return "not tested, as it returns no list"
        if not any(_is_from(chunk, wanted) for chunk in _chunks(reply)):
            raise BackendError(
                f"Asked {QUESTION!r}, it returned neither the id {wanted.id!r} nor that passage's text. "
                "Ingesting must not return before the passages are searchable."
            )
        return None

    async def _replaces(self) -> str | None:
        await self._ingest(_REPLACEMENT)
        if any(_is_from(chunk, _ANSWERING) for chunk in _chunks(await self._ask())):
            raise BackendError("A passage of the first ingest is still found after the second.")
        return await self._finds(_REPLACEMENT)

    async def _deletes_knowledge(self) -> None:
        await self._backend.delete_knowledge(self._tenant, self._base)
        left: list[Chunk] = []
        # Refusing to search an emptied knowledge base is as good as finding nothing.
        with suppress(RagmeterError):
            left = _chunks(await self._ask()) if self._can_ask else []
        if any(_is_from(chunk, passage) for chunk in left for passage in (_ANSWERING, _REPLACEMENT)):
            raise BackendError("Its passages are still found.")

    async def _deletes_base(self) -> None:
        await self._backend.delete_knowledge_base(self._tenant, self._base)
        if await self._backend.index_settings(self._tenant, self._base) is not None:
            raise BackendError("GetKnowledgeBase still finds it; it must give NOT_FOUND.")

    async def _deletes_again(self) -> None:
        await self._backend.delete_knowledge(self._tenant, self._base)
        await self._backend.delete_knowledge_base(self._tenant, self._base)

    async def _ask(self, rerank_model_id: str = "") -> Reply:
        params = Params(search_top_k=_TOP_K, rerank_top_k=_TOP_K if rerank_model_id else None)
        chat_model_id = self._chat_model_id or self._model("chat")
        query = Query(self._base, self._question, chat_model_id, rerank_model_id, params)
        return await self._backend.ask(self._tenant, query)

    def _model(self, kind: ModelType) -> str:
        able = {"chat": self._offer.answer, "rerank": self._offer.rerank}.get(kind, True)
        listed = [model for model in self._offer.models if able and model.type == kind]
        return max(listed, key=lambda model: model.is_default).id if listed else ""


def _chunks(reply: Reply) -> list[Chunk]:
    return [*(reply.search or ()), *(reply.rerank or ())]


def _is_from(chunk: Chunk, passage: Passage) -> bool:
    """By id, or by the words that set the two answering passages apart."""
    mark = "at dawn" if passage is _ANSWERING else "at noon"
    return chunk.passage_id == passage.id or mark in " ".join(chunk.text.lower().split())


def _summary(reply: Reply) -> str:
    final = reply.search if reply.rerank is None else reply.rerank
    parts = ["no answer" if reply.answer is None else f"an answer of {len(reply.answer)} characters"]
    if final is None:
        parts.append("no list")
    else:
        ids, texts = sum(bool(chunk.passage_id) for chunk in final), sum(bool(chunk.text) for chunk in final)
        parts.append(f"a final list of {len(final)} ({ids} with an id, {texts} with a text)")
    if reply.rerank is not None and reply.search is not None:
        parts.append(f"{len(reply.search)} before reranking")
    if first_token := reply.stage_latency_ms.get("first_token"):
        parts.append(f"first token after {first_token:,.0f} of {reply.latency_ms:,.0f} ms")
    return "; ".join(parts)
