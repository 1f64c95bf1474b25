"""A tenant's embeddings from one model, batched and cached on disk."""

import hashlib
from collections.abc import AsyncIterator, Iterable, Sequence
from functools import partial

import numpy as np
from msgspec import Struct

from evaluation_server.domain.errors import BackendError, Conflict
from evaluation_server.domain.pair import Usage
from evaluation_server.models.vectors import Embedder, Vectors
from evaluation_server.support.concurrency import for_each
from evaluation_server.support.retry import Retry
from evaluation_server.systems.builtin.storage import hashed
from evaluation_server.systems.builtin.threads import in_thread
from evaluation_server.systems.builtin.vector_cache import VectorCache

# A local server answers to any model name with whichever model it was started with, so a model is also
# known by the vector that it gives for this text.
PROBE = "Which model embeds this sentence? 这句话由哪个模型嵌入？"
_CLOSE_ENOUGH_TO_REUSE = 0.9999
_CLOSE_ENOUGH_TO_GO_ON = 0.99
_BATCH_CHARACTERS = 100_000


class ModelIdentity(Struct, frozen=True):
    """The model that was behind a name when a corpus was embedded."""

    identity: str
    probe: bytes
    passage_prefix: str

    @property
    def dimensions(self) -> int:
        return len(_vector(self.probe))


class Embeddings:
    def __init__(self, cache: VectorCache, dataset_id: str, name: str, embedder: Embedder) -> None:
        config = embedder.config
        self._cache, self._dataset_id = cache, dataset_id
        self._embedder, self._tenant = embedder, cache.tenant
        self.spent_on_passages = Usage()
        self._identity = hashed(
            config.model or name,
            config.url,
            config.extra_body,
            str(config.path),
            config.onnx_file,
            config.pooling,
            # Local vectors from before max_seq_length was read are not reused.
            *(["max_seq_length"] if config.provider == "onnx" else []),
        )

    async def edition(self) -> ModelIdentity:
        (probe,), _ = await Retry(attempts=3).call(
            partial(self._embedder.embed, [PROBE]), self._embedder.pacer, self._tenant
        )
        known = await in_thread(self._known_probe, probe)
        return ModelIdentity(self._identity, known, self._embedder.config.passage_prefix)

    async def confirm(self, edition: ModelIdentity) -> None:
        (probe,), _ = await self._embedder.embed([PROBE])
        same_prefix = edition.passage_prefix == self._embedder.config.passage_prefix
        if not same_prefix or _similarity(probe, _vector(edition.probe)) < _CLOSE_ENOUGH_TO_GO_ON:
            raise Conflict(
                f"{self._embedder.label} has changed since it embedded this knowledge base. "
                "Restore it, or start a new evaluation."
            )

    async def of_question(self, edition: ModelIdentity, question: str) -> tuple[Vectors, Usage]:
        text = self._embedder.config.query_prefix + question
        found, usage = await in_thread(self._cached, edition, [text], {}), Usage()
        if not found:
            found, usage = await self._embed(edition, [text])
        return found[text], usage + Usage(cut_texts=await self._embedder.count_cut([text]))

    async def of_passages(self, edition: ModelIdentity, passages: Sequence[str]) -> Vectors:
        config = self._embedder.config
        texts = [edition.passage_prefix + passage for passage in passages]
        found = await in_thread(self._cached, edition, texts, {})

        async def embed(batch: list[str]) -> None:
            # Retried here, so that one rate limit does not restart the whole ingest.
            vectors, usage = await Retry().call(
                partial(self._embed, edition, batch), self._embedder.pacer, self._tenant
            )
            self.spent_on_passages += usage
            found.update(vectors)

        missing = sorted({*texts} - found.keys())
        await for_each(_batches(missing, config.batch_size), embed, config.parallel_batches)
        self.spent_on_passages += Usage(cut_texts=await self._embedder.count_cut(texts))
        return np.stack([found[text] for text in texts])

    async def _embed(self, edition: ModelIdentity, texts: Sequence[str]) -> tuple[dict[str, Vectors], Usage]:
        vectors, usage = await self._embedder.embed(texts)
        if vectors.shape[1] != edition.dimensions:
            raise BackendError(
                f"{self._embedder.label} gave vectors of {edition.dimensions} numbers "
                f"and now gives {vectors.shape[1]}."
            )
        new = dict(zip(texts, vectors, strict=True))
        return await in_thread(self._cached, edition, texts, new), usage

    def _cached(
        self, edition: ModelIdentity, texts: Sequence[str], new: dict[str, Vectors]
    ) -> dict[str, Vectors]:
        """Stores `new`, then looks up `texts`. The first vector stored for a text is the one all runs use."""
        scope = hashed(edition.identity, edition.probe)
        keys = {text: hashlib.sha256((scope + text).encode()).digest() for text in texts}
        with self._cache.open() as database:
            if new:
                rows = [(keys[text], vector.tobytes()) for text, vector in new.items()]
                database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
            found = {
                text: _vector(vector)
                for text, key in keys.items()
                for (vector,) in database.execute("SELECT vector FROM vectors WHERE key = ?", [key])
            }
            uses = [(keys[text], self._dataset_id) for text in found if self._dataset_id]
            database.executemany("INSERT OR IGNORE INTO uses VALUES (?, ?)", uses)
            return found

    def _known_probe(self, probe: Vectors) -> bytes:
        with self._cache.open() as database:
            for (known,) in database.execute(
                "SELECT vector FROM probes WHERE identity = ?", [self._identity]
            ):
                if _similarity(probe, _vector(known)) >= _CLOSE_ENOUGH_TO_REUSE:
                    return bytes(known)
            database.execute("INSERT INTO probes VALUES (?, ?)", [self._identity, probe.tobytes()])
            return probe.tobytes()


def _vector(content: bytes) -> Vectors:
    return np.frombuffer(content, np.float32)


def _similarity(first: Vectors, second: Vectors) -> float:
    return float(first @ second) if first.shape == second.shape else 0.0


async def _batches(texts: Iterable[str], size: int) -> AsyncIterator[list[str]]:
    batch: list[str] = []
    characters = 0
    for text in texts:
        if batch and (len(batch) == size or characters + len(text) > _BATCH_CHARACTERS):
            yield batch
            batch, characters = [], 0
        batch.append(text)
        characters += len(text)
    if batch:
        yield batch
