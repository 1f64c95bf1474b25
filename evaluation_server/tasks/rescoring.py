"""Takes a task's outputs over into a new task, with corrected ground truth if there is any."""

import asyncio
from collections.abc import AsyncIterator, Iterator

from msgspec.structs import replace

from evaluation_server.analysis.alignment import Alignment, new_passages, with_truth
from evaluation_server.domain.dataset import DatasetInfo, Question
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.domain.pair import PairResult
from evaluation_server.domain.store import Pairs
from evaluation_server.domain.task import Task
from evaluation_server.run.pages import pair_pages
from evaluation_server.support.wording import counted
from evaluation_server.tasks.datasets import Library


class Outputs:
    """The outputs of a task that has ended, without their scores."""

    def __init__(self, pairs: Pairs, source: Task) -> None:
        self._pairs, self._source = pairs, source
        # By the source's ids. None while the ground truth stays.
        self._newest: dict[str, Question] | None = None
        self.omissions: tuple[str, ...] = source.spec.omissions
        self.dropped = 0

    async def correct(self, library: Library, dataset: DatasetInfo) -> None:
        """From here on, only the questions that the dataset has are given, and as it has them."""
        source, alignment = self._source, Alignment()
        pages = library.questions(source.tenant, dataset)
        await asyncio.to_thread(alignment.add, [question async for page in pages for question in page])
        stored = pair_pages(self._pairs, source.id)
        own = {pair.question.id: pair.question async for page in stored for pair in page}
        self._newest = newest = await asyncio.to_thread(alignment.match, list(own.values()))
        if not newest:
            raise InvalidInput(f"Dataset {dataset.name} has none of the questions of task {source.id}.")
        self.omissions = tuple(_omissions(dataset.questions - len(newest), len(own) - len(newest), source.id))
        corpus = await library.corpus_hash(source.tenant, source.spec.signature)
        if corpus and dataset.passages and corpus != dataset.corpus_hash:
            new = set[str]().union(*(new_passages(own[name], one) for name, one in newest.items()))
            if absent := await library.absent_passages(source.tenant, source.spec.signature, new):
                raise InvalidInput(
                    f"The dataset names the passage {min(absent)!r}, which the corpus of task {source.id} "
                    "may not have held. Run the dataset instead."
                )

    async def pages(self, is_current: bool) -> AsyncIterator[list[PairResult]]:
        """With `is_current`, texts are read as the source read them, so what it found in them is kept."""
        async for page in pair_pages(self._pairs, self._source.id, contexts=True):
            kept = []
            for one in page:
                if self._newest is not None and one.question.id not in self._newest:
                    self.dropped += 1
                    continue
                pair = with_truth(one, self._newest[one.question.id]) if self._newest else one
                place = pair.position - self.dropped
                bare = PairResult(place, pair.question, pair.output, error=pair.error, repeat=pair.repeat)
                if is_current:
                    bare = replace(
                        bare,
                        evidence=pair.evidence,
                        declined=pair.declined,
                        answer_characters=pair.answer_characters,
                    )
                kept.append(bare)
            yield kept


def _omissions(unasked: int, unknown: int, source_id: str) -> Iterator[str]:
    if unasked:
        yield f"Left out: {counted(unasked, 'question')} of the dataset that {source_id} did not ask."
    if unknown:
        yield f"Left out: {counted(unknown, 'question')} of {source_id} that the dataset lacks or rewords."
