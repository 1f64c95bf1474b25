"""Collects what is wrong with the user's files, so that one message can list all of it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from evaluation_server.domain.errors import InvalidInput, Reason
from evaluation_server.support.text import clip

# A fault that repeats on a million rows must not bury the others.
MOST_OF_A_KIND = 200
_MOST_WARNINGS = 1000


class Problem(Struct, frozen=True):
    file: str
    place: str
    cause: str
    remedy: str

    def __str__(self) -> str:
        where = f"{self.file}, {self.place}" if self.place else self.file
        return f"{where}: {self.cause}. {self.remedy}."


class InvalidDataset(InvalidInput):
    reason = Reason.INVALID_DATASET

    def __init__(self, problems: Sequence[Problem]) -> None:
        self.problems = tuple(problems)
        heading = [f"The input has {len(problems)} problems:"] if len(problems) > 1 else []
        super().__init__("\n  ".join([*heading, *map(str, problems)]))


def refuse(file: Path, cause: str, remedy: str, place: str = "") -> InvalidDataset:
    """The error for a fault that ends the reading of one file."""
    return InvalidDataset([Problem(str(file), place, cause, remedy)])


class Problems:
    def __init__(self) -> None:
        self._listed: list[Problem] = []
        self._warnings: list[Problem] = []
        self._kinds: Counter[tuple[str, str]] = Counter()

    def add(self, file: Path | str, place: str, cause: str, remedy: str) -> None:
        kind = (str(file), remedy)
        self._kinds[kind] += 1
        if self._kinds[kind] <= MOST_OF_A_KIND:
            self._listed.append(Problem(str(file), place, cause, remedy))

    def warn(self, file: Path, place: str, cause: str, remedy: str) -> None:
        """For what the user should know, although the rest can be used."""
        self._warnings.append(Problem(str(file), place, cause, remedy))

    @property
    def warnings(self) -> list[str]:
        shown = list(map(str, self._warnings[:_MOST_WARNINGS]))
        rest = len(self._warnings) - len(shown)
        return [*shown, f"{rest:,} more warnings are not listed."] if rest else shown

    def concern(self, file: Path) -> bool:
        return any(name == str(file) for name, _ in self._kinds)

    def emptiness(self, file: Path, cause: str, remedy: str) -> InvalidDataset:
        """The error for a file that gave nothing. It adds no problem where bad rows are the reason."""
        return InvalidDataset([]) if self.concern(file) else refuse(file, cause, remedy)

    @contextmanager
    def carry_on(self) -> Iterator[None]:
        """Records a file that cannot be read, so that the other files are still checked."""
        try:
            yield
        except InvalidDataset as error:
            for problem in error.problems:
                self.add(problem.file, problem.place, problem.cause, problem.remedy)

    @contextmanager
    def all_at_once(self) -> Iterator["Problems"]:
        """Raises everything that the block found."""
        with self.carry_on():
            yield self
        unlisted = [
            Problem(file, "", f"{count - MOST_OF_A_KIND:,} more rows need the same remedy", remedy)
            for (file, remedy), count in self._kinds.items()
            if count > MOST_OF_A_KIND
        ]
        if self._listed:
            # A file that was left out may be the reason.
            raise InvalidDataset(self._listed + unlisted + self._warnings[:MOST_OF_A_KIND])


def quote(value: object) -> str:
    """The user's text, shortened, with control characters made visible."""
    return repr(clip(str(value), 60))


def quote_all(values: Iterable[object]) -> str:
    listed = list(values)
    return ", ".join(map(quote, listed[:20])) + (", ..." if len(listed) > 20 else "")
