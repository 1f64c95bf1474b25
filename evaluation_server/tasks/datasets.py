"""A tenant's datasets, and the bundled sample beside them."""

import asyncio
import functools
from collections.abc import AsyncIterable, AsyncIterator, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from evaluation_server.config.limits import Limits
from evaluation_server.domain.backend import Backends
from evaluation_server.domain.dataset import (
    SAMPLE_DATASET_ID,
    DatasetDigest,
    DatasetInfo,
    Passage,
    Question,
    id_of_hash,
)
from evaluation_server.domain.errors import InvalidInput, dataset_not_found
from evaluation_server.domain.store import Cursor, Datasets
from evaluation_server.domain.task import Signature, now
from evaluation_server.support.concurrency import pages_from, uninterrupted
from evaluation_server.tasks.intake import DatasetIntake, check_label

if TYPE_CHECKING:
    from evaluation_server.datasets import Dataset

_ROWS_PER_PART = 500
# Ids come in any order, so a commit of passages rewrites much of their index. Commits therefore grow with it.
_SHARE_PER_COMMIT = 1 / 8
_MOST_PER_COMMIT, _CHARACTERS_PER_ROW = 2**24, 100


class UploadPart(Struct, frozen=True):
    name: str = ""
    model_labelled: bool = False
    passages: Sequence[Passage] = ()
    questions: Sequence[Question] = ()


class Library:
    """Stores, finds and deletes datasets."""

    def __init__(self, datasets: Datasets, limits: Limits, backends: Backends) -> None:
        self._backends = backends
        self._datasets = datasets
        self._limits = limits
        self._sample = functools.cache(_read_sample)

    async def get(self, tenant: str, dataset_id: str) -> DatasetInfo:
        if dataset_id == SAMPLE_DATASET_ID:
            return replace((await asyncio.to_thread(self._sample)).info, name=SAMPLE_DATASET_ID)
        check_label("dataset_id", dataset_id)
        info = await self._datasets.get(tenant, dataset_id)
        if info is None:
            raise dataset_not_found(dataset_id)
        return info

    async def keep(self, tenant: str, dataset_id: str) -> None:
        """Tasks read stored datasets only, so the sample is stored when one needs it."""
        if dataset_id != SAMPLE_DATASET_ID:
            return
        sample = await asyncio.to_thread(self._sample)
        if await self._datasets.get(tenant, sample.info.id) is None:
            await self.upload(tenant, parts_of(sample, SAMPLE_DATASET_ID))

    async def questions(self, tenant: str, dataset: DatasetInfo) -> AsyncIterator[list[Question]]:
        """Those of a stored dataset, a page at a time."""
        start = 0
        while start < dataset.questions and (
            page := await self._datasets.questions(tenant, dataset.id, start)
        ):
            start += len(page)
            yield page

    async def corpus_hash(self, tenant: str, signature: Signature) -> str:
        """Of the corpus behind a task's outputs, or "" if that is not known or has no passages."""
        dataset = None if signature.corpus else await self.with_corpus(tenant, signature)
        if dataset is None or dataset.corpus_hash:
            return dataset.corpus_hash if dataset else signature.corpus
        digest = DatasetDigest()
        async for batch in self._datasets.corpus(tenant, dataset.id).batches():
            await asyncio.to_thread(list, map(digest.add_passage, batch))
        return digest.corpus_hash

    async def absent_passages(self, tenant: str, signature: Signature, ids: set[str]) -> set[str]:
        """Those of the ids that the corpus behind a task's outputs is not known to have held."""
        return ids - (await self.passage_texts(tenant, signature, ids)).keys()

    async def passage_texts(self, tenant: str, signature: Signature, ids: set[str]) -> dict[str, str]:
        """From the corpus behind a task's outputs, as far as it is stored."""
        texts: dict[str, str] = {}
        if dataset := await self.with_corpus(tenant, signature):
            async for some in pages_from(iter(ids), _ROWS_PER_PART):
                texts |= await self._datasets.corpus(tenant, dataset.id).texts(some)
        return texts

    async def with_corpus(self, tenant: str, signature: Signature) -> DatasetInfo | None:
        """The stored dataset that holds the corpus behind a task's outputs, if one does."""
        dataset = await self._datasets.get(tenant, id_of_hash(signature.dataset))
        is_its_own = dataset and (
            signature.corpus == dataset.corpus_hash or not signature.corpus or not dataset.corpus_hash
        )
        return dataset if dataset and dataset.passages and is_its_own else None

    async def page(self, tenant: str, after: Cursor | None, size: int) -> list[DatasetInfo]:
        return await self._datasets.page(tenant, after, size)

    async def delete(self, tenant: str, dataset_id: str) -> None:
        if dataset_id == SAMPLE_DATASET_ID:
            raise InvalidInput("The bundled sample is part of Ragmeter and cannot be deleted.")
        check_label("dataset_id", dataset_id)
        await uninterrupted(self._erase(tenant, dataset_id))

    async def _erase(self, tenant: str, dataset_id: str) -> None:
        await self._datasets.delete(tenant, dataset_id)
        await self._backends.forget_dataset(tenant, dataset_id)

    async def upload(self, tenant: str, parts: AsyncIterable[UploadPart]) -> DatasetInfo:
        return await self._store(tenant, parts, DatasetIntake(self._limits))

    async def upload_version(
        self, tenant: str, parts: AsyncIterable[UploadPart], earlier: DatasetInfo | None
    ) -> DatasetInfo:
        """The next version of a stored dataset, or of the questions of recorded outputs."""
        lineage = {"version": earlier.version + 1, "previous_id": earlier.id} if earlier else {"version": 2}
        return await self._store(tenant, parts, DatasetIntake(self._limits, needs_texts=False), **lineage)

    async def _store(
        self, tenant: str, parts: AsyncIterable[UploadPart], intake: DatasetIntake, **lineage: object
    ) -> DatasetInfo:
        opening = asyncio.ensure_future(self._datasets.begin(tenant))
        try:
            upload = await uninterrupted(opening)
            info = replace(await self._receive(upload, parts, intake), **lineage)
            await self._datasets.seal(upload, info)
        finally:
            # A sealed upload stays; any other goes.
            await uninterrupted(self._datasets.discard(opening.result()))
        return await self.get(tenant, info.id)

    async def _receive(
        self, upload: int, parts: AsyncIterable[UploadPart], intake: DatasetIntake
    ) -> DatasetInfo:
        label, waiting, stored, characters = None, list[Passage](), 0, 0
        async for part in parts:
            check_label("name", part.name)
            label = label or (part.name, part.model_labelled)
            questions = intake.digest.questions
            part = await asyncio.to_thread(_admit, intake, part)
            waiting += part.passages
            characters += sum([len(one.text) + _CHARACTERS_PER_ROW for one in part.passages])
            if len(waiting) > stored * _SHARE_PER_COMMIT or characters > _MOST_PER_COMMIT:
                await self._datasets.add_passages(upload, stored, waiting)
                waiting, stored, characters = [], stored + len(waiting), 0
            if part.questions:
                await self._datasets.add_questions(upload, questions, part.questions)
        intake.check_complete()
        if waiting:
            await self._datasets.add_passages(upload, stored, waiting)
        return replace(intake.digest.info(*label or ("", False)), created_at=now())


async def parts_of(dataset: "Dataset", name: str) -> AsyncIterator[UploadPart]:
    """A dataset that was read from files, as a caller would have sent it."""
    yield UploadPart(name, dataset.info.model_labelled)
    async for passages in pages_from(dataset.passages(), _ROWS_PER_PART):
        yield UploadPart(passages=passages)
    async for questions in pages_from(dataset.questions(), _ROWS_PER_PART):
        yield UploadPart(questions=questions)


def _read_sample() -> "Dataset":
    from evaluation_server.datasets import read_sample

    return read_sample()


def _admit(intake: DatasetIntake, part: UploadPart) -> UploadPart:
    for passage in part.passages:
        intake.add_passage(passage)
    return replace(part, questions=list(map(intake.add_question, part.questions)))
