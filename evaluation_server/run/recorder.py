"""Turns a backend's reply into an output: chunks become rankings of passages."""

from collections.abc import Sequence

from cachetools import LRUCache

from evaluation_server.config.limits import Limits
from evaluation_server.domain.backend import Chunk, Reply, StoredCorpus
from evaluation_server.domain.errors import BackendError
from evaluation_server.domain.pair import UNMATCHED_PREFIX, ChunkCounts, Context, Output
from evaluation_server.domain.task import Spec
from evaluation_server.matching.passages import Match, PassageMatcher

_CACHED_TEXTS = 20_000


class Recorder:
    """Matches the chunks of one task's replies to the passages of its corpus."""

    def __init__(self, spec: Spec, corpus: StoredCorpus, limits: Limits) -> None:
        self._spec = spec
        self._corpus = corpus
        self._limits = limits
        self._matcher = PassageMatcher(corpus)
        self._texts: LRUCache[str, str] = LRUCache(_CACHED_TEXTS)

    async def record(self, reply: Reply) -> Output:
        self._limits.check("text_characters", len(reply.answer or ""), "The length of the answer")
        final, earlier = self._stages(reply)
        retrieved = search = counts = None
        contexts: tuple[Context, ...] = ()
        if final is not None:
            matches = await self._matcher.match(final)
            retrieved = _ranking(matches)[: self._spec.params.top_k]
            contexts = await self._contexts(final, matches)
            unmatched = sum(not match.passage_ids for match in matches)
            counts = ChunkCounts(len(matches), unmatched, sum(match.ambiguous for match in matches))
        if earlier is not None:
            search = _ranking(await self._matcher.match(earlier))
        output = Output(
            answer=reply.answer,
            retrieved=retrieved,
            search=search,
            contexts=contexts,
            chunks=counts,
            latency_ms=reply.latency_ms,
            stage_latency_ms=reply.stage_latency_ms,
            usage=reply.usage,
        )
        if not output.has_sound_figures:
            raise BackendError(
                "The backend reported a stage latency or a usage that is negative or not a number."
            )
        return output

    def _stages(self, reply: Reply) -> tuple[Sequence[Chunk] | None, Sequence[Chunk] | None]:
        """The final list, and the list before reranking."""
        if reply.rerank is not None:
            return reply.rerank, reply.search
        if not self._spec.rerank_model_id:
            return reply.search, None
        if reply.search:
            raise BackendError(
                f"The backend was to rerank with {self._spec.rerank_model_id!r}, but it did not."
            )
        return (), ()

    async def _contexts(self, chunks: Sequence[Chunk], matches: Sequence[Match]) -> tuple[Context, ...]:
        """A chunk that came as an id alone stands for its whole passage."""
        bare = [
            chunk.passage_id
            for chunk, match in zip(chunks, matches, strict=True)
            if chunk.is_bare and match.passage_ids == (chunk.passage_id,)
        ]
        texts = {passage_id: self._texts.get(passage_id, "") for passage_id in bare}
        if missing := [passage_id for passage_id in bare if passage_id not in self._texts]:
            texts |= await self._corpus.texts(missing)
            self._texts.update(texts)
        return tuple(
            Context(
                texts[chunk.passage_id] if chunk.is_bare and chunk.passage_id in bare else chunk.text,
                match.passage_ids,
            )
            for chunk, match in zip(chunks, matches, strict=True)
        )


def _ranking(matches: Sequence[Match]) -> tuple[str, ...]:
    ranked: dict[str, None] = {}
    for match in matches:
        for passage_id in match.passage_ids or (f"{UNMATCHED_PREFIX}{len(ranked) + 1}",):
            ranked[passage_id] = None
    return tuple(ranked)
