"""Checks what callers stream in. Files are checked where they are read; this holds for every caller."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from evaluation_server.config.limits import Limits
from evaluation_server.domain.conversation import Conversations
from evaluation_server.domain.dataset import DatasetDigest, Passage, Question
from evaluation_server.domain.errors import InvalidInput, Reason
from evaluation_server.domain.pair import UNMATCHED_PREFIX, Output, PairResult
from evaluation_server.matching.quotes import is_quotable
from evaluation_server.support.text import clip

MOST_REPEATS = 100

_LONGEST_ID = 512
_MOST_LABELS = 100


def check_label(field: str, value: str) -> None:
    """For ids and names, which are indexed, listed and logged."""
    if len(value) > _LONGEST_ID or "\0" in value:
        raise InvalidInput(
            f"{field} {clip(value, 40)!r} is over {_LONGEST_ID} characters long or holds U+0000."
        )


def check_labels(field: str, values: Sequence[str]) -> None:
    if len(values) > _MOST_LABELS:
        raise InvalidInput(f"There are {len(values):,} {field}. Give at most {_MOST_LABELS}.")
    for value in values:
        check_label(f"Among the {field},", value)
        if not value.strip():
            raise InvalidInput(f"One of the {field} is empty. Leave it out.")


def _refuse(problem: str) -> InvalidInput:
    return InvalidInput(problem, Reason.INVALID_DATASET)


class _Intake:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._bytes = 0
        self._questions = 0
        self._question_ids = defaultdict[int, set[str]](set)
        self._conversations = Conversations()

    def _admit_id(self, kind: str, identifier: str, seen: set[str]) -> None:
        if not identifier:
            raise _refuse(f"{kind} number {len(seen) + 1} has no id. Give each one an id of its own.")
        if identifier in seen:
            raise _refuse(f"{kind} id {identifier!r} occurs twice. Give each one an id of its own.")
        check_label(f"{kind} id", identifier)
        seen.add(identifier)

    def _admit_text(self, text: str, owner: str) -> None:
        if len(text) > self._limits.text_characters:
            self._limits.check("text_characters", len(text), f"The length of a text of {owner!r}")
        self._bytes += len(text) if text.isascii() else len(text.encode())
        self._limits.check("dataset_bytes", self._bytes, "The text so far, in bytes,")

    def _check_counts(self, question: Question) -> None:
        if (most := max(len(question.references), len(question.quotes))) > self._limits.references:
            self._limits.check("references", most, f"The number of references or quotes of {question.id!r}")
        if len(question.tags) > _MOST_LABELS:
            raise _refuse(f"Question {question.id!r} has over {_MOST_LABELS} tags. Remove some.")
        for name in question.tags:
            if len(name) > _LONGEST_ID:
                raise _refuse(f"A tag of {question.id!r} has a name of over {_LONGEST_ID} characters.")

    def _admit_question(self, question: Question, repeat: int = 0) -> Question:
        """Gives the question its history, if it is a later turn without one."""
        self._admit_id("Question", question.id, self._question_ids[repeat])
        self._questions += 1
        self._limits.check("dataset_questions", self._questions, "The number of questions so far")
        check_label("conversation", question.conversation)
        self._check_counts(question)
        question = self._conversations.with_history(question)
        for text in (
            question.text,
            *question.references,
            *question.quotes,
            *question.tags.values(),
            *(turn.content for turn in question.history),
            "".join(question.relevant),
        ):
            self._admit_text(text, question.id)
        if not all(map(is_quotable, question.quotes)):
            raise _refuse(f"Question {question.id!r} has a quote with no letter or digit. Remove it.")
        if any(passage_id.startswith(UNMATCHED_PREFIX) for passage_id in question.relevant):
            raise _refuse(f"Question {question.id!r}: ids that start with {UNMATCHED_PREFIX!r} are reserved.")
        return question


class DatasetIntake(_Intake):
    def __init__(self, limits: Limits, needs_texts: bool = True) -> None:
        """The questions of recorded outputs need no texts, since they are only scored."""
        super().__init__(limits)
        self._needs_texts = needs_texts
        self.digest = DatasetDigest()
        self._passage_ids: set[str] = set()
        self._awaited: dict[str, str] = {}

    def add_passage(self, passage: Passage) -> None:
        self._admit_id("Passage", passage.id, self._passage_ids)
        self._limits.check("dataset_passages", len(self._passage_ids), "The number of passages so far")
        self._admit_text(passage.text, passage.id)
        self.digest.add_passage(passage)

    def add_question(self, question: Question) -> Question:
        question = self._admit_question(question)
        if self._needs_texts and not question.text.strip():
            raise _refuse(f"Question {question.id!r} has no text. Fill it in or remove it.")
        for passage_id in question.relevant.keys() - self._passage_ids:
            self._awaited[passage_id] = question.id
        self.digest.add_question(question)
        return question

    def check_complete(self) -> None:
        if not self.digest.questions:
            raise _refuse("The dataset has no questions.")
        if self._passage_ids and (unknown := self._awaited.keys() - self._passage_ids):
            first = min(unknown)
            raise _refuse(
                f"Question {self._awaited[first]!r} names passage {first!r}, which is not in the corpus. "
                "Add the passage or remove the judgement."
            )


def _fault_in_ranks(question: Question, output: Output) -> str:
    for ids, ranks in ((output.retrieved, output.retrieved_ranks), (output.search, output.search_ranks)):
        if ranks and (len(ranks) != len(ids or ()) or ranks[0] < 1 or list(ranks) != sorted(ranks)):
            return "has ranks that do not fit its ids. Give one for each, in order and from 1"
    if (held := output.search_evidence) is None:
        return ""
    fits = (
        len(held.ranks) == max(len(question.quotes), 1)
        and all(0 <= rank <= held.chunks for rank in held.ranks)
        and all(0 < rank <= held.chunks for rank in held.covering)
        and len(set(held.covering)) == len(held.covering)
        and 0 <= held.covered_characters <= held.quoted_characters
        and held.quoted_characters >= len(question.quotes)
        and held.returned_characters >= 0
    )
    return "" if fits else "has a search_evidence that does not fit its quotes. Leave it out"


class OutputIntake(_Intake):
    def __init__(self, limits: Limits) -> None:
        super().__init__(limits)
        self._fingerprints: dict[str, int] = {}

    def add(self, pair: PairResult) -> PairResult:
        if not 0 <= pair.repeat < MOST_REPEATS:
            raise _refuse(
                f"Output {pair.question.id!r} has the repeat {pair.repeat}. Give 0 to {MOST_REPEATS - 1}."
            )
        question, output = self._admit_question(pair.question, pair.repeat), pair.output or Output()
        for text in (output.answer or "", *(context.text for context in output.contexts)):
            self._admit_text(text, question.id)
        for ranked in filter(None, (output.retrieved, output.search, output.contexts)):
            self._limits.check("retrieved_chunks", len(ranked), f"The length of a list of {question.id!r}")
        named = (one for context in output.contexts for one in context.passage_ids)
        for ids in (output.retrieved or (), output.search or (), named):
            self._admit_text("".join(ids), question.id)
        if not output.has_sound_figures:
            raise _refuse(
                f"Output {question.id!r} has a latency or a usage that is negative or not a number."
            )
        if fault := _fault_in_ranks(question, output):
            raise _refuse(f"Output {question.id!r} {fault}.")
        if self._fingerprints.setdefault(question.id, truth := question.fingerprint()) != truth:
            raise _refuse(f"The repeats of {question.id!r} differ in their question or its ground truth.")
        return pair if question is pair.question else replace(pair, question=question)

    @property
    def truth_hash(self) -> str:
        """The same for any order of rows."""
        return hashlib.sha256(sum(self._fingerprints.values()).to_bytes(48)).hexdigest()
