"""Builds a dataset with the judge's chat model.

Every usable reply goes into the store's cache as it arrives, and the work is the same at each run. So that
cache is the journal: a run that follows an interrupted one pays only for what is missing.
"""

from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from msgspec.structs import replace

from evaluation_server.authoring.excerpts import Excerpt, draw_excerpts
from evaluation_server.authoring.prompts import Written, write_answer, write_question
from evaluation_server.datasets import Dataset, cells
from evaluation_server.datasets.identity import with_ids
from evaluation_server.domain.dataset import Question
from evaluation_server.domain.errors import BackendError, InvalidInput, Unavailable
from evaluation_server.domain.pair import Usage
from evaluation_server.matching.folding import fold
from evaluation_server.matching.normalize import normalize
from evaluation_server.metrics.judge.asking import JudgeCalls, Session
from evaluation_server.support.concurrency import for_each

T = TypeVar("T")

DEFAULT_QUESTIONS = 100

_DUPLICATE = "the question repeats another"
# Excerpts to try for each question wanted. It bounds the cost when most are dropped.
_TRIES = 3


@dataclass
class Generated:
    wanted: int = 0
    tried: int = 0
    written: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    # From a question's or a passage's id, and the error.
    failures: list[tuple[str, str]] = field(default_factory=list)
    model_is_down: bool = False
    usage: Usage | None = None


class Author:
    def __init__(self, session: Session, on_progress: Callable[[Generated], None]) -> None:
        self.generated = Generated()
        self._calls = JudgeCalls(session)
        self._concurrency = session.models.settings.concurrency
        self._on_progress = on_progress

    async def add_answers(self, source: Dataset, limit: int | None) -> list[Question]:
        """References that are there already stay as they are."""
        questions = list(source.questions())
        open_ = [
            one
            for one in questions
            if not one.references and (one.quotes or (source.info.passages and _relevant(one)))
        ][:limit]
        if not open_:
            raise InvalidInput(
                f"{source.info.name} has no question that lacks a reference answer and has a quote or "
                "a relevant passage. Name passages with --corpus; given alone, they get new questions."
            )
        needed = {name for question in open_ for name in _relevant(question)}
        texts = {passage.id: passage.text for passage in source.passages() if passage.id in needed}
        self.generated.wanted = len(open_)

        def write(question: Question) -> Awaitable[Written]:
            return write_answer(
                self._calls, question.text, question.quotes or [texts[name] for name in _relevant(question)]
            )

        answers = {
            one.id: written.answer for one, written in await self._each(open_, write, lambda one: one.id)
        }
        self.generated.written = len(answers)
        return [
            replace(one, references=(answers[one.id],)) if one.id in answers else one for one in questions
        ]

    async def write_questions(self, corpus: Dataset, count: int, seed: int) -> list[Question]:
        generated, excerpts = self.generated, draw_excerpts(corpus.passages, _TRIES * count, seed)
        generated.wanted = count
        kept: dict[str, Question] = {}

        def write(excerpt: Excerpt) -> Awaitable[Written]:
            return write_question(self._calls, excerpt.text)

        while not generated.model_is_down and (batch := excerpts[generated.tried :][: count - len(kept)]):
            for excerpt, written in await self._each(batch, write, lambda excerpt: excerpt.passage_ids[0]):
                relevant = dict.fromkeys(excerpt.passage_ids, 1)
                quotes = (written.quote,) if fold(written.quote) else ()
                question = Question("", written.question, (written.answer,), relevant, quotes=quotes)
                key = "".join(filter(str.isalnum, normalize(question.text)))
                if kept.setdefault(key, question) is not question:
                    generated.dropped[_DUPLICATE] += 1
            generated.written = len(kept)
        return with_ids(list(kept.values()))

    async def _each(
        self, items: Sequence[T], write: Callable[[T], Awaitable[Written]], name: Callable[[T], str]
    ) -> list[tuple[T, Written]]:
        """What is fit for use, in the order of the items."""
        generated = self.generated
        usable: dict[int, Written] = {}

        async def positions() -> AsyncIterator[int]:
            for at in range(len(items)):
                yield at

        async def attempt(at: int) -> None:
            try:
                question, answer, flaw, quote = await write(items[at])
            except (BackendError, Unavailable) as error:
                generated.failures.append((name(items[at]), str(error)))
            else:
                if flaw:
                    generated.dropped[flaw] += 1
                else:
                    # As the readers would have them, so that the dataset keeps its id when it is read.
                    usable[at] = Written(cells.text(question), cells.text(answer), quote=cells.text(quote))
            generated.tried, generated.usage = generated.tried + 1, self._calls.usage
            self._on_progress(generated)

        await for_each(positions(), attempt, self._concurrency)
        generated.model_is_down = bool(generated.failures) and await self._calls.is_chat_down()
        generated.usage = self._calls.usage
        return [(items[at], usable[at]) for at in sorted(usable)]


def _relevant(question: Question) -> list[str]:
    return sorted(name for name, grade in question.relevant.items() if grade > 0)
