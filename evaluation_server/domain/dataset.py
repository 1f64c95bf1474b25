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


class Question(Struct, frozen=True, omit_defaults=True):
    id: str = ""
    text: str = ""
    references: tuple[str, ...] = ()
    relevant: dict[str, int] = {}
    tags: dict[str, str] = {}
    quotes: tuple[str, ...] = ()

    @property
    def is_judged(self) -> bool:
        """Whether it says what should be retrieved."""
        return bool(self.quotes) or any(grade > 0 for grade in self.relevant.values())

    @property
    def later_truth(self) -> tuple[object, ...]:
        """What a hash takes in only where it is given, so that a question without it keeps its hash."""
        return ({"quotes": sorted(set(self.quotes))},) if self.quotes else ()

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


class DatasetDigest:
    """Counts and hashes a dataset as it streams by.

    Question order is part of the identity, since a limit takes the first ones. Passage order is not.
    """

    def __init__(self) -> None:
        self.questions = self.passages = self._answered = self._judged = self._quoted = 0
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

    def info(self, name: str, model_labelled: bool = False) -> DatasetInfo:
        content = self._question_hash.digest() + self._passage_sum.to_bytes(48)
        digest = hashlib.sha256(content).hexdigest()
        return DatasetInfo(
            id=f"ds-{digest[:16]}",
            name=name,
            hash=digest,
            questions=self.questions,
            passages=self.passages,
            answered=self._answered,
            judged=self._judged,
            quoted=self._quoted,
            model_labelled=model_labelled,
        )
