"""The /rerank API of Jina, Cohere and llama.cpp."""

from collections.abc import Sequence

from msgspec import Struct

from evaluation_server.domain.errors import BackendError
from evaluation_server.domain.pair import Usage
from evaluation_server.models.endpoint import Endpoint, TokenCounts


class _Result(Struct):
    index: int
    relevance_score: float


class _Reply(Struct):
    results: list[_Result]
    usage: TokenCounts | None = None


class Reranker(Endpoint):
    async def score(self, query: str, documents: Sequence[str]) -> tuple[list[float], Usage]:
        """A score for each document, in the order given."""
        # Asking for all of them keeps the server's way of breaking ties out of the ranking.
        body = {"query": query, "documents": list(documents), "top_n": len(documents)}
        reply = await self._post("/rerank", body, _Reply)
        results = sorted(reply.results, key=lambda result: result.index)
        if [result.index for result in results] != list(range(len(documents))):
            raise BackendError(
                f"{self.label} did not score each of {len(documents)} texts once; "
                f"it gave {len(results)} scores."
            )
        return [result.relevance_score for result in results], self._usage(reply.usage)
