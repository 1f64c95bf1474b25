"""The /rerank API, as Jina, Cohere, vLLM, llama.cpp, Voyage and Text Embeddings Inference have it."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from msgspec import Struct

from evaluation_server.domain.errors import BackendError, Refused
from evaluation_server.domain.pair import Usage
from evaluation_server.models.endpoint import Endpoint, TokenCounts


class _Result(Struct):
    index: int
    relevance_score: float


class _Reply(Struct):
    results: list[_Result] = []
    # Voyage's name for the results.
    data: list[_Result] = []
    usage: TokenCounts | None = None


class _TeiResult(Struct):
    index: int
    score: float


class Reranker(Endpoint):
    # Voyage refuses top_n, and Text Embeddings Inference misses "texts". A refusal says which.
    _sends_top_n = True
    _documents_field = "documents"

    async def score(self, query: str, documents: Sequence[str]) -> tuple[list[float], Usage]:
        """A score for each document, in the order given."""
        return await self._in_batches(documents, partial(self._score, query))

    async def _score(self, query: str, documents: Sequence[str]) -> tuple[list[float], Usage]:
        reply = await self._ask(query, documents)
        if isinstance(reply, list):
            reply = _Reply([_Result(one.index, one.score) for one in reply])
        results = sorted(reply.results or reply.data, key=lambda result: result.index)
        if [result.index for result in results] != list(range(len(documents))):
            raise BackendError(
                f"{self.label} did not score each of {len(documents)} texts once; "
                f"it gave {len(results)} scores."
            )
        return [result.relevance_score for result in results], self._usage(reply.usage)

    async def _ask(self, query: str, documents: Sequence[str]) -> _Reply | list[_TeiResult]:
        shape: Any = _Reply | list[_TeiResult]
        while True:
            sent = self._sends_top_n, self._documents_field
            body: dict[str, Any] = {"query": query, self._documents_field: list(documents)}
            if self._sends_top_n:
                # Asking for all of them keeps the server's way of breaking ties out of the ranking.
                body["top_n"] = len(documents)
            try:
                reply: _Reply | list[_TeiResult] = await self._post("/rerank", body, shape)
            except Refused as error:
                self._sends_top_n &= "top_n" not in str(error)
                if "missing field `texts`" in str(error):
                    self._documents_field = "texts"
                if sent == (self._sends_top_n, self._documents_field):
                    raise
            else:
                return reply
