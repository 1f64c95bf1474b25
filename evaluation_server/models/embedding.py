"""The OpenAI-compatible /embeddings API, and the choice between it and a local model."""

from collections.abc import Sequence

from msgspec import Struct

from evaluation_server.config.models import ModelConfig
from evaluation_server.domain.errors import BackendError
from evaluation_server.domain.pair import Usage
from evaluation_server.models.endpoint import Endpoint, TokenCounts
from evaluation_server.models.onnx import OnnxEmbedder
from evaluation_server.models.vectors import Embedder, Vectors, unit_vectors


class _Item(Struct):
    embedding: list[float]
    index: int | None = None


class _Reply(Struct):
    data: list[_Item]
    usage: TokenCounts | None = None


class HttpEmbedder(Endpoint):
    async def embed(self, texts: Sequence[str]) -> tuple[Vectors, Usage]:
        rows, usage = await self._in_batches(texts, self._embed)
        if len(set(map(len, rows))) > 1:
            raise BackendError(f"{self.label} gave vectors of different lengths.")
        return unit_vectors(rows, self.label), usage

    async def count_cut(self, texts: Sequence[str]) -> int:
        return 0

    async def _embed(self, texts: Sequence[str]) -> tuple[list[list[float]], Usage]:
        reply = await self._post("/embeddings", {"input": list(texts)}, _Reply)
        rows = {
            at if item.index is None else item.index: item.embedding for at, item in enumerate(reply.data)
        }
        if len(reply.data) != len(texts) or rows.keys() != set(range(len(texts))):
            raise BackendError(
                f"{self.label} did not embed each of {len(texts)} texts once; "
                f"it gave {len(reply.data)} vectors."
            )
        return [rows[at] for at in range(len(texts))], self._usage(reply.usage)


def open_embedder(name: str, config: ModelConfig) -> Embedder:
    return OnnxEmbedder(name, config) if config.provider == "onnx" else HttpEmbedder(name, config)
