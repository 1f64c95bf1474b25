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

    def fingerprint(self) -> int:
        """A hash of the question and its ground truth. Tags are left out, since no score depends on them."""
        truth = _canonical((self.id, self.text, sorted(set(self.references)), self.relevant))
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


class DatasetDigest:
    """Counts and hashes a dataset as it streams by.

    Question order is part of the identity, since a limit takes the first ones. Passage order is not.
    """

    def __init__(self) -> None:
        self.questions = self.passages = self._answered = self._judged = 0
        self._question_hash = hashlib.sha256()
        self._passage_sum = 0

    def add_passage(self, passage: Passage) -> None:
        self.passages += 1
        self._passage_sum += int.from_bytes(hashlib.sha256(_canonical((passage.id, passage.text))).digest())

    def add_question(self, question: Question) -> None:
        self.questions += 1
        self._answered += bool(question.references)
        self._judged += any(grade > 0 for grade in question.relevant.values())
        references = sorted(set(question.references))
        self._question_hash.update(
            _canonical((question.id, question.text, references, question.relevant, question.tags))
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
            model_labelled=model_labelled,
        )
