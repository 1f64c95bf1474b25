"""Without a corpus, gives a retrieved document the name by which its question's labels know it."""

import asyncio
from collections.abc import Sequence

from msgspec.structs import replace

from evaluation_server.domain.pair import Context, Output, PairResult
from evaluation_server.domain.store import Pairs
from evaluation_server.domain.task import Task
from evaluation_server.matching.names import Names, are_one_document, has_extension
from evaluation_server.run.pages import pair_pages, unscored_pages


class Labels:
    """The labels of all of a task's questions. They show which names could mean two documents."""

    def __init__(self, task: Task, pairs: Pairs) -> None:
        self._task, self._pairs = task, pairs
        self._all: Names | None = None
        self._loading = asyncio.Lock()

    async def align(self, pair: PairResult) -> PairResult:
        if not (pair.output and _may_differ(pair)):
            return pair
        output, relevant = pair.output, pair.question.relevant
        given = dict.fromkeys((*(output.retrieved or ()), *(output.search or ())))
        returned, renamed = Names(given), {}
        for label in relevant:
            spellings = [one for one in returned.fitting(label) if has_extension(one, label)]
            if others := [one for one in spellings if one not in relevant]:
                labels = self._all or await self._read()
                rivals = [one for name in (label, *others) for one in labels.fitting(name)]
                if are_one_document([*spellings, *rivals]):
                    renamed.update(dict.fromkeys(others, label))
        return replace(pair, output=_renamed(output, renamed)) if renamed else pair

    async def _read(self) -> Names:
        async with self._loading:
            if self._all is None:
                names: set[str] = set()
                # In this order, a pair that is scored meanwhile is not missed.
                for pages in (
                    unscored_pages(self._pairs, self._task),
                    pair_pages(self._pairs, self._task.id, False),
                ):
                    async for page in pages:
                        names.update(name for pair in page for name in pair.question.relevant)
                self._all = Names(sorted(names))
            return self._all


def _may_differ(pair: PairResult) -> bool:
    """Only where a file's extension shows that they are names of documents, and no ids."""
    relevant, output = pair.question.relevant, pair.output
    if not (relevant and output):
        return False
    return has_extension(*relevant, *(output.retrieved or ()), *(output.search or ()))


def _renamed(output: Output, names: dict[str, str]) -> Output:
    def rename(ids: Sequence[str]) -> tuple[str, ...]:
        return tuple(names.get(one, one) for one in ids)

    return replace(
        output,
        retrieved=output.retrieved and rename(output.retrieved),
        search=output.search and rename(output.search),
        contexts=tuple(Context(one.text, rename(one.passage_ids)) for one in output.contexts),
    )
