"""Ingests passages, and takes a question through search, reranking and answering."""

import importlib
import threading
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from cachetools import LRUCache
from msgspec import Struct, convert

from evaluation_server.domain.backend import Ingestion, Query
from evaluation_server.domain.dataset import Passage
from evaluation_server.domain.errors import Conflict
from evaluation_server.domain.pair import Usage
from evaluation_server.matching.dictionary import UserDictionary
from evaluation_server.matching.reasoning import without_reasoning
from evaluation_server.models.vectors import Vectors
from evaluation_server.systems.builtin import prompt
from evaluation_server.systems.builtin.analysis import Analyzer
from evaluation_server.systems.builtin.catalog import Catalog
from evaluation_server.systems.builtin.embeddings import Embeddings
from evaluation_server.systems.builtin.extractive import Extractor
from evaluation_server.systems.builtin.knowledge import Builder, Knowledge
from evaluation_server.systems.builtin.plan import EXTRACTIVE, Plan, plan_for
from evaluation_server.systems.builtin.search import Found, search
from evaluation_server.systems.builtin.storage import BaseSettings, StoredBase
from evaluation_server.systems.builtin.threads import in_thread
from evaluation_server.systems.builtin.vector_cache import VectorCache

_MOST_OPEN = 64


class Answered(Struct):
    search: list[Found] = []
    rerank: list[Found] | None = None
    answer: str | None = None
    stage_latency_ms: dict[str, float] = {}
    usage: Usage = Usage()

    def final_texts(self) -> list[str]:
        return [found.piece.text for found in (self.search if self.rerank is None else self.rerank)]

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.stage_latency_ms[name] = (time.perf_counter() - start) * 1000


class Pipeline:
    def __init__(self, root: Path, catalog: Catalog, dictionary: UserDictionary | None) -> None:
        self._root = root
        self._catalog = catalog
        if any(model.id != EXTRACTIVE for model in catalog.models):
            # Loaded at a question, the HTTP client would count as latency. Without models it is not needed.
            importlib.import_module("evaluation_server.models.endpoint")
        self._analyzer = Analyzer(dictionary)
        self._extractor = Extractor(self._analyzer)
        self._open: LRUCache[Path, Knowledge] = LRUCache(_MOST_OPEN)
        self._opening = threading.Lock()

    async def ingest(
        self, tenant: str, base: StoredBase, knowledge_id: str, batches: AsyncIterator[Sequence[Passage]]
    ) -> Ingestion:
        settings = await in_thread(base.settings)
        embeddings = self._embeddings(tenant, settings) if settings.embedding_model_id else None
        folder = await in_thread(base.begin, knowledge_id)
        count = await Builder(folder, settings, self._analyzer, embeddings).build(batches)
        await in_thread(base.publish, knowledge_id, folder)
        spent = embeddings.spent_on_passages if embeddings else Usage()
        return Ingestion(count, None if spent == Usage() else spent)

    async def ask(self, tenant: str, base: StoredBase, query: Query) -> Answered:
        self._catalog.check(query.chat_model_id, "chat")
        self._catalog.check(query.rerank_model_id, "rerank")
        outcome, wanted = Answered(), prompt.search_text(query)

        # Passing to a thread costs as much as a search, so each pass goes on until a model is needed.
        def begin() -> tuple[BaseSettings, list[Knowledge], Plan, bool]:
            settings, sources = self._sources(base)
            plan = plan_for(query, settings)
            if not (embeds := plan.mode != "keyword" and bool(wanted.strip())):
                look_up(sources, plan, {})
            return settings, sources, plan, embeds

        def look_up(sources: list[Knowledge], plan: Plan, vectors: dict[Knowledge, Vectors]) -> None:
            with outcome.stage("search"):
                outcome.search = search(sources, wanted, vectors, plan)
            if not query.rerank_model_id:
                del outcome.search[plan.final_top_k :]
                self._answer_without_model(query, sources[0], outcome)

        settings, sources, plan, embeds = await in_thread(begin)
        if embeds:
            vectors = await self._embed(self._embeddings(tenant, settings), sources, wanted, outcome)
            await in_thread(look_up, sources, plan, vectors)
        if query.rerank_model_id:
            outcome.rerank = await self._rerank(query, plan, outcome)
            await in_thread(self._answer_without_model, query, sources[0], outcome)
        if query.chat_model_id and outcome.answer is None:
            outcome.answer = await self._generate(query, outcome)
        return outcome

    def release_deleted(self) -> None:
        """An open index holds on to its disk space."""
        with self._opening:
            for folder in [folder for folder in self._open if not folder.exists()]:
                del self._open[folder]

    def _sources(self, base: StoredBase) -> tuple[BaseSettings, list[Knowledge]]:
        # Read for every question, since another process may have replaced or deleted them.
        settings, folders = base.settings(), base.ready()
        if not folders:
            raise Conflict(f'Knowledge base "{base.id}" has no complete knowledge; ingest passages first.')
        if any(folder not in self._open for folder in folders):
            self.release_deleted()
        with self._opening:
            sources = [self._open.get(folder) or Knowledge(folder, self._analyzer) for folder in folders]
            self._open.update(zip(folders, sources, strict=True))
        return settings, sources

    def _embeddings(self, tenant: str, settings: BaseSettings) -> Embeddings:
        from evaluation_server.models.embedding import open_embedder

        name = settings.embedding_model_id
        embedder = self._catalog.client(name, "embedding", open_embedder)
        return Embeddings(VectorCache(self._root, tenant), settings.dataset_id, name, embedder)

    async def _embed(
        self, embeddings: Embeddings, sources: Sequence[Knowledge], question: str, outcome: Answered
    ) -> dict[Knowledge, Vectors]:
        for source in sources:
            await source.confirm_model(embeddings)
        vectors = {}
        with outcome.stage("embed"):
            for source in sources:
                if source.edition:
                    vectors[source], usage = await embeddings.of_question(source.edition, question)
                    outcome.usage += usage
        return vectors

    async def _rerank(self, query: Query, plan: Plan, outcome: Answered) -> list[Found]:
        from evaluation_server.models.rerank import Reranker

        if not outcome.search:
            return []
        reranker = self._catalog.client(query.rerank_model_id, "rerank", Reranker)
        with outcome.stage("rerank"):
            scores, usage = await reranker.score(
                prompt.search_text(query), [f.piece.text for f in outcome.search]
            )
        outcome.usage += usage
        threshold = plan.params.rerank_threshold
        kept = [
            Found(score, found.piece)
            for score, found in zip(scores, outcome.search, strict=True)
            if threshold is None or score >= threshold
        ]
        return sorted(kept, key=lambda found: -found.score)[: plan.final_top_k]

    def _answer_without_model(self, query: Query, source: Knowledge, outcome: Answered) -> None:
        texts = outcome.final_texts()
        if not texts and query.params.fallback_answer is not None:
            outcome.answer = query.params.fallback_answer
        elif query.chat_model_id == EXTRACTIVE:
            with outcome.stage("answer"):
                outcome.answer = self._extractor.best_sentence(query.question, texts, source.keyword.rarity)

    async def _generate(self, query: Query, outcome: Answered) -> str:
        from evaluation_server.models.chat import ChatModel, Message

        params, texts = query.params, outcome.final_texts()
        model = self._catalog.client(query.chat_model_id, "chat", ChatModel)
        system = prompt.DEFAULT_PROMPT if params.prompt is None else params.prompt
        user = prompt.fill(params.context_template or prompt.DEFAULT_TEMPLATE, query.question, texts)
        earlier = convert(query.history, list[Message], from_attributes=True)
        messages = [*([Message("system", system)] if system else []), *earlier, Message("user", user)]
        with outcome.stage("answer"):
            completion = await model.complete(
                messages, temperature=params.temperature, seed=params.seed, max_tokens=params.max_tokens
            )
        visible = without_reasoning(completion.text)
        outcome.usage += model.usage_of_answer(completion, visible, params.max_tokens)
        return completion.text
