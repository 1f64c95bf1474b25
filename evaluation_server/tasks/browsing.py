"""Reads stored tasks question by question, for the browser pages and for the report."""

import asyncio
import unicodedata
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from cachetools import LRUCache, TTLCache

from evaluation_server.analysis.comparability import Basis
from evaluation_server.analysis.diagnosis import stage_of
from evaluation_server.domain.errors import InvalidInput, NotFound
from evaluation_server.domain.evaluation import Evaluation
from evaluation_server.domain.pair import Output, PairResult
from evaluation_server.domain.review import Overview, PairView, QuestionDetail, QuestionFilter, QuestionRow
from evaluation_server.matching.reasoning import without_reasoning
from evaluation_server.reporting.pair_views import LONGEST_TEXT, texts_wanted, view_of
from evaluation_server.run.pages import hand_over
from evaluation_server.support.text import clip
from evaluation_server.tasks.comparing import Analyst, Compared
from evaluation_server.tasks.results import AS_STORED, changed

if TYPE_CHECKING:
    from evaluation_server.analysis.question_index import QuestionList
    from evaluation_server.reporting.html.page import Page

# What is remembered between calls: about 400 bytes a pair, and a small task counts as this many.
_REMEMBERED_PAIRS, _LEAST_PAIRS, _REMEMBERED_SECONDS = 500_000, 5000, 1800
_REMEMBERED_SEARCHES = 4
# A response holds 4 MiB, and a character may take 4 bytes.
_DETAIL_CHARACTERS = 600_000


class Selection(NamedTuple):
    """One task, or a baseline and its candidates, as a request names them."""

    tenant: str
    task_ids: Sequence[str]
    metrics: Sequence[str] = ()


class QuestionPage(NamedTuple):
    rows: list[QuestionRow]
    matching: int
    total: int
    lead_metrics: Sequence[str]
    pairs_at_stage: int


class Browsed:
    """Some tasks with the index of their questions, which the caller fills."""

    def __init__(
        self, evaluations: Sequence[Evaluation], compared: Sequence[Compared], picked: Sequence[str]
    ) -> None:
        from evaluation_server.analysis.question_index import QuestionIndex
        from evaluation_server.reporting.overview import metrics_to_show

        self.evaluations, self.compared = evaluations, compared
        self.metrics, leads = metrics_to_show(evaluations[0], [one.comparison for one in compared], picked)
        self.index = QuestionIndex(leads, len(evaluations))
        self.basis: Basis = AS_STORED
        if compared:
            rescored = tuple(dict.fromkeys(name for one in compared for name in one.basis.rescored))
            self.basis = compared[0].basis._replace(names=tuple(self.metrics), rescored=rescored)
        self.searches = LRUCache[tuple[int, str], list[int]](_REMEMBERED_SEARCHES)
        self._lists: dict[int, QuestionList] = {}

    def numbers(self, candidate: int) -> list[int]:
        """The task or the candidate, and then its baseline."""
        if not 0 <= candidate < max(len(self.compared), 1):
            raise InvalidInput(f"There is no candidate {candidate}. They count from 0, after the baseline.")
        return [candidate + 1, 0] if self.compared else [0]

    def listed(self, candidate: int) -> "QuestionList":
        from evaluation_server.analysis.question_index import QuestionList

        if candidate not in self._lists:
            number = self.numbers(candidate)[0]
            losses = self.compared[candidate].losses if self.compared else ()
            self._lists[candidate] = QuestionList(self.index, number, losses)
        return self._lists[candidate]

    def lists(self) -> list["QuestionList"]:
        return [self.listed(candidate) for candidate in range(max(len(self.compared), 1))]

    def overview(self) -> Overview:
        from evaluation_server.reporting.overview import overview_of

        comparisons = [one.comparison for one in self.compared]
        return overview_of(self.evaluations, comparisons, self.metrics, self.index, self.lists())


class _Opened(NamedTuple):
    state: object
    size: int
    reading: "asyncio.Future[Browsed]"


def _has_failed(reading: "asyncio.Future[Browsed]") -> bool:
    return reading.done() and (reading.cancelled() or reading.exception() is not None)


class Browser:
    """It remembers the index of what was opened lately, so that only the first call reads every pair."""

    def __init__(self, analyst: Analyst) -> None:
        self._analyst, self._results = analyst, analyst.results
        self._opened: TTLCache[tuple[tuple[str, ...], ...], _Opened] = TTLCache(
            _REMEMBERED_PAIRS, _REMEMBERED_SECONDS, getsizeof=lambda opened: opened.size
        )

    async def open(self, selection: Selection) -> Browsed:
        evaluations = await self._evaluations(selection)
        key = tuple(one.task.id for one in evaluations), tuple(selection.metrics)
        state = [(one.task.sequence, one.task.interrupted) for one in evaluations]
        opened = self._opened.get(key)
        if opened is None or opened.state != state or _has_failed(opened.reading):
            reading = asyncio.ensure_future(self._indexed(evaluations, selection.metrics))
            # Takes the error, in case every caller has left.
            reading.add_done_callback(_has_failed)
            pairs = sum(one.task.finished for one in evaluations)
            opened = _Opened(state, min(max(pairs, _LEAST_PAIRS), _REMEMBERED_PAIRS), reading)
        self._opened[key] = opened
        return await asyncio.shield(opened.reading)

    async def questions(
        self, browsed: Browsed, candidate: int, wanted: QuestionFilter, offset: int, size: int
    ) -> QuestionPage:
        found = await self._search(browsed, candidate, wanted.search) if wanted.search.strip() else None

        def page() -> QuestionPage:
            listed = browsed.listed(candidate)
            places = listed.find(wanted, found)
            return QuestionPage(
                listed.rows(places[offset : offset + size]),
                len(places),
                int(listed.listed.sum()),
                browsed.index.leads,
                listed.pairs_at_stage(wanted, places),
            )

        return await asyncio.to_thread(page)

    async def detail(self, browsed: Browsed, candidate: int, question_id: str) -> QuestionDetail:
        numbers = browsed.numbers(candidate)
        sides = [await self._pairs(browsed, number, question_id) for number in numbers]
        if not (pairs := [pair for side in sides for pair in side]):
            raise NotFound(f"There is no result for the question {clip(question_id, 80)!r}.")
        texts = sum(
            1 + len(texts_wanted(pair)) + len(pair.output.contexts if pair.output else ()) for pair in pairs
        )
        longest = max(min(_DETAIL_CHARACTERS // texts, LONGEST_TEXT), 20)
        views = []
        for number, side in zip(numbers, sides, strict=True):
            wanted = {name for pair in side for name in texts_wanted(pair)}
            whole = await self._passages(browsed.evaluations[number], wanted)
            passages = {name: clip(text, longest) for name, text in whole.items()}
            views.append([_view(pair, browsed.metrics, passages, longest) for pair in side])
        return QuestionDetail(pairs[0].question, views[0], views[1] if browsed.compared else [])

    async def report(self, selection: Selection) -> list[bytes]:
        """The HTML, in parts."""
        from evaluation_server.reporting.html.page import Page

        browsed = await self._compared(await self._evaluations(selection), selection.metrics)
        with ThreadPoolExecutor(2, "report") as packer:
            page = Page(browsed.index, browsed.metrics, packer)
            for number in range(len(browsed.evaluations)):
                await self._fill(page, browsed, number)
            return await asyncio.to_thread(lambda: list(page.render(browsed.overview(), browsed.lists())))

    async def _fill(self, page: "Page", browsed: Browsed, number: int) -> None:
        """Gives the page one task's pairs, and the texts that they show."""
        evaluation, stored = browsed.evaluations[number], self._results.stored
        task = evaluation.task
        has_corpus = await self._results.library.with_corpus(task.tenant, evaluation.signature)
        page.passages.clear()
        async for pairs in self._results.pages(evaluation, browsed.basis):
            contexts = await stored.context_digests(task.id, range(pairs[0].position, pairs[-1].position + 1))
            digests = {digest for chunks in contexts.values() for digest, _ in chunks}
            texts = await stored.context_texts(task.id, digests.difference(page.chunks))
            missed = {name for pair in pairs for name in texts_wanted(pair)} if has_corpus else set()
            wanted = missed.difference(page.passages)
            passages = dict.fromkeys(wanted, "") | await self._passages(evaluation, wanted)
            await asyncio.to_thread(page.add_texts, texts, passages)
            await hand_over(pairs, partial(page.add, number, contexts))

    async def _evaluations(self, selection: Selection) -> list[Evaluation]:
        if not selection.task_ids:
            raise InvalidInput("Give task_ids: one task, or a baseline and then its candidates.")
        return await self._results.evaluations(selection.tenant, selection.task_ids)

    async def _compared(self, evaluations: Sequence[Evaluation], picked: Sequence[str]) -> Browsed:
        compared = await self._analyst.compare(evaluations, picked) if len(evaluations) > 1 else []
        return await asyncio.to_thread(Browsed, evaluations, compared, picked)

    async def _indexed(self, evaluations: Sequence[Evaluation], picked: Sequence[str]) -> Browsed:
        browsed = await self._compared(evaluations, picked)
        for number, evaluation in enumerate(evaluations):
            await self._results.feed(partial(browsed.index.add, number), evaluation, browsed.basis)
        return browsed

    async def _pairs(self, browsed: Browsed, number: int, question_id: str) -> list[PairResult]:
        evaluation, pairs = browsed.evaluations[number], list[PairResult]()
        for position in await asyncio.to_thread(browsed.index.positions, number, question_id):
            pairs += await self._results.some(evaluation, browsed.basis, position, 1, contexts=True)
            if not pairs or pairs[-1].position != position:
                raise changed(evaluation.task.id)
        return pairs

    async def _passages(self, evaluation: Evaluation, ids: set[str]) -> dict[str, str]:
        library = self._results.library
        return await library.passage_texts(evaluation.task.tenant, evaluation.signature, ids) if ids else {}

    async def _search(self, browsed: Browsed, candidate: int, search: str) -> list[int]:
        """The index holds no long texts, so this reads the pairs again."""
        if (known := browsed.searches.get((candidate, search))) is not None:
            return known
        terms, places = list(dict.fromkeys(_folded(search).split())), browsed.index.places
        holders = [set[int]() for _ in terms]

        def look(pairs: Sequence[PairResult]) -> None:
            for pair in pairs:
                question, answer = pair.question, (pair.output.answer if pair.output else None) or ""
                text = _folded(
                    "\n".join([question.id, question.text, *question.references, without_reasoning(answer)])
                )
                for term, found in zip(terms, holders, strict=True):
                    if term in text and question.id in places:
                        found.add(places[question.id])

        for number in browsed.numbers(candidate):
            basis = Basis((), aligned=browsed.basis.aligned)
            await self._results.feed(look, browsed.evaluations[number], basis)
        known = browsed.searches[candidate, search] = (
            list(set.intersection(*holders)) if terms else list(places.values())
        )
        return known


def _view(pair: PairResult, metrics: Sequence[str], passages: Mapping[str, str], longest: int) -> PairView:
    chunks = [(clip(one.text, longest), one.passage_ids) for one in (pair.output or Output()).contexts]
    return view_of(pair, stage_of(pair), metrics, passages, chunks, longest)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()
