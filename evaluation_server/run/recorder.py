"""Turns a backend's reply into an output: chunks become rankings of passages."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from cachetools import LRUCache
from msgspec.structs import replace

from evaluation_server.config.limits import Limits
from evaluation_server.domain.backend import Chunk, Reply, StoredCorpus
from evaluation_server.domain.dataset import Question
from evaluation_server.domain.errors import BackendError
from evaluation_server.domain.pair import ChunkCounts, Context, Evidence, Output
from evaluation_server.domain.task import Spec
from evaluation_server.matching.names import are_one_document, is_file_name, is_prose
from evaluation_server.matching.passages import Match, PassageMatcher
from evaluation_server.matching.ranks import ranking_of
from evaluation_server.matching.tokens import Tokenizer
from evaluation_server.metrics.evidence import ANSWER_FOUND
from evaluation_server.metrics.reading import Reading

_CACHED_TEXTS = 20_000


class Recorder:
    """Matches the chunks of one task's replies to the passages of its corpus."""

    def __init__(self, spec: Spec, corpus: StoredCorpus, limits: Limits, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._spec = spec
        self._corpus = corpus
        self._limits = limits
        self._matcher = PassageMatcher(corpus)
        self._texts: LRUCache[str, str] = LRUCache(_CACHED_TEXTS)

    async def record(self, question: Question, reply: Reply) -> Output:
        self._limits.check("text_characters", len(reply.answer or ""), "The length of the answer")
        final, earlier = self._stages(reply)
        for chunks in filter(None, (final, earlier)):
            self._limits.check("retrieved_chunks", len(chunks), "The number of chunks in the reply")
            ids = sum([len(chunk.passage_id) for chunk in chunks if chunk.passage_id != chunk.text])
            self._limits.check("text_characters", ids, "The length of the reply's ids together")
        output = Output(
            answer=reply.answer,
            latency_ms=reply.latency_ms,
            stage_latency_ms=reply.stage_latency_ms,
            usage=reply.usage,
        )
        if final is not None:
            found = await self._list(question, final, self._spec.params.top_k, texts=True)
            # Where texts are scored, a chunk of no known passage is no fault.
            by_text = (question.quotes or not question.relevant) and any(one.text for one in found.contexts)
            counts = None if by_text else found.counts()
            output = replace(
                output,
                retrieved=found.ids,
                retrieved_ranks=found.ranks,
                contexts=found.contexts,
                chunks=counts,
                unmatched_id=final[0].passage_id[:200]
                if final and counts and counts.unmatched == counts.total
                else "",
            )
        if earlier is not None:
            reads = bool(question.quotes) or ANSWER_FOUND.name in self._spec.signature.metrics
            found = await self._list(question, earlier, None, texts=reads)
            held = await self._held_by(question, found) if reads else None
            output = replace(output, search=found.ids, search_ranks=found.ranks, search_evidence=held)
        if not output.has_sound_figures:
            raise BackendError(
                "The backend reported a stage latency or a usage that is negative or not a number."
            )
        return output

    async def has_corpus(self) -> bool:
        return await self._matcher.has_corpus()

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

    async def _list(
        self, question: Question, chunks: Sequence[Chunk], depth: int | None, texts: bool
    ) -> "_List":
        """By id, the chunks of one passage take one rank, so `depth` ranks may take more chunks."""
        if question.quotes or not question.relevant:
            chunks = chunks[:depth]
        matches = await self._matcher.match(chunks)
        ids, ranks = ranking_of([match.passage_ids for match in matches], depth)
        contexts = await self._contexts(question, chunks[:depth], matches[:depth]) if texts else ()
        return _List(ids, ranks, contexts, matches)

    async def _contexts(
        self, question: Question, chunks: Sequence[Chunk], matches: Sequence[Match]
    ) -> tuple[Context, ...]:
        """A chunk that came as an id alone stands for its whole passage."""
        texts = [chunk.text for chunk in chunks]
        if bare := [at for at, chunk in enumerate(chunks) if chunk.is_bare]:
            if await self._matcher.has_corpus():
                named = {
                    at: one[0]
                    for at in bare
                    if (one := matches[at].passage_ids) and _is_name(chunks[at], one[0])
                }
                whole = await self._whole_texts(list(named.values()))
                texts = [whole[named[at]] if at in named else text for at, text in enumerate(texts)]
                bare = [at for at in bare if not matches[at].passage_ids]
            if len(bare) == len(chunks) and not _are_texts(question, texts):
                texts = [""] * len(chunks)
        return tuple(Context(text, match.passage_ids) for text, match in zip(texts, matches, strict=True))

    async def _whole_texts(self, passage_ids: Sequence[str]) -> dict[str, str]:
        texts = {passage_id: self._texts.get(passage_id, "") for passage_id in passage_ids}
        if missing := [passage_id for passage_id in passage_ids if passage_id not in self._texts]:
            texts |= await self._corpus.texts(missing)
            self._texts.update(texts)
        return texts

    async def _held_by(self, question: Question, searched: "_List") -> Evidence | None:
        """What the list before reranking holds of the quotes or, failing those, of the answer."""
        reading = Reading(
            question, Output(retrieved=searched.ids, contexts=searched.contexts), self._tokenizer
        )
        if question.quotes:
            return await asyncio.to_thread(lambda: reading.evidence)
        rank = await asyncio.to_thread(lambda: reading.answer_rank)
        return None if rank is None else Evidence(ranks=(rank,), chunks=len(searched.contexts))


class _List(NamedTuple):
    """One stage of a reply."""

    ids: tuple[str, ...]
    ranks: tuple[int, ...]
    contexts: tuple[Context, ...]
    matches: Sequence[Match]

    def counts(self) -> ChunkCounts:
        unmatched = sum([not match.passage_ids for match in self.matches])
        return ChunkCounts(len(self.matches), unmatched, sum([match.ambiguous for match in self.matches]))


def _are_texts(question: Question, strings: Sequence[str]) -> bool:
    """Of strings that could as well be ids, where no corpus tells."""
    wants_texts = bool(question.quotes and not question.relevant)
    return any(is_prose(one) or (wants_texts and not is_file_name(one)) for one in strings if one)


def _is_name(chunk: Chunk, passage_id: str) -> bool:
    return not chunk.text or are_one_document([chunk.passage_id, passage_id])
