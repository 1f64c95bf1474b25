"""Reports and exports of stored tasks."""

import asyncio
import tempfile
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import zip_longest

from msgspec import Struct
from msgspec.structs import replace

from evaluation_server.domain.comparison import Regression
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.domain.evaluation import Evaluation
from evaluation_server.domain.pair import PairResult
from evaluation_server.reporting import exports
from evaluation_server.reporting.blocks import Block, as_markdown, as_text
from evaluation_server.reporting.comparisons import comparison_blocks
from evaluation_server.reporting.evaluations import diagnosis_blocks, summary_blocks
from evaluation_server.reporting.sweeps import sweep_blocks
from evaluation_server.support.concurrency import uninterrupted
from evaluation_server.support.sequences import slices
from evaluation_server.tasks.browsing import Browser, Selection
from evaluation_server.tasks.comparing import Analyst, Compared
from evaluation_server.tasks.datasets import Library
from evaluation_server.tasks.sweeps import Sweeps

FORMATS = ("html", "markdown", "text")

_PIECE_BYTES = 2**20
_WORST, _REGRESSIONS, _MOST_WITH_TEXTS = 10, 5, 500


class ReportRequest(Struct, frozen=True):
    task_ids: tuple[str, ...] = ()
    sweep_id: str = ""
    metrics: tuple[str, ...] = ()
    format: str = "html"
    question_limit: int | None = None
    width: int = 200
    color: bool = False


class Reports:
    """Gathers what a report or an export shows, and gives its bytes in pieces."""

    def __init__(self, analyst: Analyst, sweeps: Sweeps) -> None:
        self._analyst, self._results, self._sweeps = analyst, analyst.results, sweeps

    async def report(self, tenant: str, request: ReportRequest) -> AsyncIterator[bytes]:
        if (chosen := request.format.lower()) not in FORMATS:
            raise InvalidInput(f"There is no format {chosen!r}. Choose from: {', '.join(FORMATS)}.")
        if bool(request.task_ids) == bool(request.sweep_id):
            raise InvalidInput("Give task_ids or a sweep_id.")
        if (request.question_limit or 0) < 0 or not 0 < request.width <= 10_000:
            raise InvalidInput("question_limit cannot be negative, and width goes from 1 to 10,000.")
        if chosen == "html":
            parts = await self._page(tenant, request)
        else:
            blocks = await self._blocks(tenant, request)
            document = await asyncio.to_thread(
                lambda: (
                    as_text(blocks, request.width, request.color) if chosen == "text" else as_markdown(blocks)
                )
            )
            parts = [document.encode()]
        for part in parts:
            for piece in slices(part, _PIECE_BYTES):
                yield piece

    async def export(self, evaluation: Evaluation, file_format: str) -> AsyncGenerator[bytes, None]:
        """It is written whole before the first piece is sent, so that a fault never leaves half a file."""
        chosen, loop = exports.format_named(file_format), asyncio.get_running_loop()
        pages = self._results.pages(evaluation, contexts=chosen.has_contexts)

        async def next_page() -> Sequence[PairResult]:
            return await anext(pages, [])

        def pairs() -> Iterator[PairResult]:
            while page := asyncio.run_coroutine_threadsafe(next_page(), loop).result():
                yield from page

        with tempfile.TemporaryFile() as file:
            # A thread of its own: it waits for pages, which are read on the loop's shared threads.
            with ThreadPoolExecutor(1, "export") as writer:
                await uninterrupted(loop.run_in_executor(writer, chosen.write, evaluation, pairs(), file))
            file.seek(0)
            while piece := await asyncio.to_thread(file.read, _PIECE_BYTES):
                yield piece

    async def _blocks(self, tenant: str, request: ReportRequest) -> list[Block]:
        if request.sweep_id:
            sweep, compared = await self._sweeps.read(tenant, request.sweep_id)
            return list(sweep_blocks(replace(sweep, comparisons=[one.comparison for one in compared])))
        evaluations, limit = await self._results.evaluations(tenant, request.task_ids), request.question_limit
        if len(evaluations) == 1:
            blocks = list(summary_blocks(evaluations[0]))
            if worst := _WORST if limit is None else min(limit, _MOST_WITH_TEXTS):
                blocks += diagnosis_blocks(await self._analyst.diagnose(evaluations[0], worst))
            return blocks
        blocks = []
        for found in await self._analyst.compare(evaluations, request.metrics):
            regressions = await self._regressions(found, _REGRESSIONS if limit is None else limit)
            blocks += comparison_blocks(
                replace(found.comparison, regressions=regressions), len(evaluations) - 1
            )
        return blocks

    async def _regressions(self, found: Compared, limit: int) -> list[Regression]:
        losses = found.losses[:limit]
        cases = await self._analyst.cases(found, losses[:_MOST_WITH_TEXTS])
        return [Regression(loss.id, loss.stage, *(sides or ())) for loss, sides in zip_longest(losses, cases)]

    async def _page(self, tenant: str, request: ReportRequest) -> list[bytes]:
        task_ids = request.task_ids or (await self._sweeps.read(tenant, request.sweep_id, False))[0].task_ids
        return await Browser(self._analyst).report(Selection(tenant, task_ids, request.metrics))


async def dataset_sheet(
    library: Library, tenant: str, dataset_id: str, file_format: str
) -> AsyncIterator[bytes]:
    """A dataset's questions as a file."""
    write, dataset = exports.sheet_writer(file_format), await library.get(tenant, dataset_id)
    await library.keep(tenant, dataset_id)
    questions = [question async for page in library.questions(tenant, dataset) for question in page]
    with tempfile.TemporaryFile() as file:
        await uninterrupted(asyncio.to_thread(write, questions, file))
        file.seek(0)
        while piece := await asyncio.to_thread(file.read, _PIECE_BYTES):
            yield piece
