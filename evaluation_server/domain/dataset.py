"""Questions, passages, and the identity of a dataset."""

import hashlib
from datetime import datetime

import msgspec
from msgspec import Struct

SAMPLE_DATASET_ID = "default"

_canonical = msgspec.json.Encoder(order="deterministic").encode


class Passage(Struct, frozen=True, gc=False):
    id: str = ""
    text: str = ""


class Turn(Struct, frozen=True, gc=False):
    """One message of a conversation."""

    role: str = ""
    content: str = ""


class Question(Struct, frozen=True, omit_defaults=True, gc=False):
    id: str = ""
    text: str = ""
    references: tuple[str, ...] = ()
    relevant: dict[str, int] = {}
    tags: dict[str, str] = {}
    quotes: tuple[str, ...] = ()
    answerable: bool | None = None
    conversation: str = ""
    history: tuple[Turn, ...] = ()

    @property
    def asked(self) -> tuple[str, ...]:
        """All that the user has said, up to this question. Two questions with the same are one."""
        return *(turn.content for turn in self.history if turn.role == "user"), self.text

    @property
    def is_judged(self) -> bool:
        """Whether it says what should be retrieved."""
        return bool(self.quotes) or any(grade > 0 for grade in self.relevant.values())

    @property
    def later_truth(self) -> tuple[object, ...]:
        """What a hash takes in only where it is given, so that a question without it keeps its hash."""
        if not (self.quotes or self.conversation or self.history) and self.answerable is None:
            return ()
        parts = {
            "quotes": sorted(set(self.quotes)),
            "answerable": self.answerable,
            "conversation": self.conversation,
            "history": self.history,
        }
        return ({name: part for name, part in parts.items() if part or part is False},)

    def fingerprint(self) -> int:
        """A hash of the question and its ground truth. Tags are left out, since no score depends on them."""
        truth = _canonical(
            (self.id, self.text, sorted(set(self.references)), self.relevant, *self.later_truth)
        )
        return int.from_bytes(hashlib.sha256(truth).digest())


class DatasetInfo(Struct, frozen=True):
    id: str
    name: str
    hash: str
    questions: int
    passages: int
    answered: int
    judged: int
    model_labelled: bool = False
    created_at: datetime | None = None
    quoted: int = 0
    unanswerable: int = 0
    later_turns: int = 0
    corpus_hash: str = ""
    version: int = 1
    previous_id: str = ""
    without_text: int = 0


def id_of_hash(dataset_hash: str) -> str:
    return f"ds-{dataset_hash[:16]}"


class DatasetDigest:
    """Counts and hashes a dataset as it streams by.

    Question order is part of the identity, since a limit takes the first ones. Passage order is not.
    """

    def __init__(self) -> None:
        self.questions = self.passages = self._answered = self._judged = self._quoted = 0
        self._unanswerable = self._later_turns = self._without_text = 0
        self._question_hash = hashlib.sha256()
        self._passage_sum = 0

    def add_passage(self, passage: Passage) -> None:
        self.passages += 1
        self._passage_sum += int.from_bytes(hashlib.sha256(_canonical((passage.id, passage.text))).digest())

    def add_question(self, question: Question) -> None:
        self.questions += 1
        self._answered += bool(question.references)
        self._judged += question.is_judged
        self._quoted += bool(question.quotes)
        self._unanswerable += question.answerable is False
        self._later_turns += bool(question.history)
        self._without_text += not question.text.strip()
        references = sorted(set(question.references))
        self._question_hash.update(
            _canonical(
                (
                    question.id,
                    question.text,
                    references,
                    question.relevant,
                    question.tags,
                    *question.later_truth,
                )
            )
        )

    @property
    def corpus_hash(self) -> str:
        return hashlib.sha256(self._passage_sum.to_bytes(48)).hexdigest() if self.passages else ""

    def info(self, name: str, model_labelled: bool = False) -> DatasetInfo:
        content = self._question_hash.digest() + self._passage_sum.to_bytes(48)
        digest = hashlib.sha256(content).hexdigest()
        return DatasetInfo(
            id=id_of_hash(digest),
            name=name,
            hash=digest,
            questions=self.questions,
            passages=self.passages,
            answered=self._answered,
            judged=self._judged,
            quoted=self._quoted,
            unanswerable=self._unanswerable,
            later_turns=self._later_turns,
            without_text=self._without_text,
            corpus_hash=self.corpus_hash,
            model_labelled=model_labelled,
        )
