"""A dataset that has been checked."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from evaluation_server.datasets.options import Account
from evaluation_server.domain.dataset import DatasetDigest, DatasetInfo, Passage, Question


class Dataset:
    """Its ids do not repeat, and both streams start again at every call."""

    def __init__(
        self,
        info: DatasetInfo,
        passages: Callable[[], Iterable[Passage]],
        questions: Sequence[Question],
        warnings: Sequence[str] = (),
    ) -> None:
        self.info, self._passages, self._questions = info, passages, questions
        # Files that were left out, and quotes that the corpus lacks.
        self.warnings = warnings
        # How each of its tables was read.
        self.accounts: Sequence[Account] = ()

    @classmethod
    def of(
        cls,
        name: str,
        passages: Callable[[], Iterable[Passage]],
        questions: Sequence[Question],
        model_labelled: bool = False,
    ) -> "Dataset":
        """Counts and hashes content that is known to be sound."""
        digest = DatasetDigest()
        for passage in passages():
            digest.add_passage(passage)
        for question in questions:
            digest.add_question(question)
        return cls(digest.info(name, model_labelled), passages, questions)

    def passages(self) -> Iterator[Passage]:
        return iter(self._passages())

    def questions(self) -> Iterator[Question]:
        return iter(self._questions)
