"""What a user can say about their files."""

import codecs
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import Struct

from evaluation_server.datasets.problems import quote_all
from evaluation_server.domain.errors import InvalidInput

CORPUS_FIELDS = ("passage_id", "passage_title", "passage_text", "passage_rows")
FIELDS = (
    "id",
    "question",
    "answer",
    "references",
    "retrieved",
    "search",
    "relevant",
    "contexts",
    "reference_contexts",
    "quotes",
    "sources",
    "distractors",
    "tags",
    "answerable",
    "unanswerable",
    "conversation",
    "turn",
    "history",
    "repeat",
    "rows",
    *CORPUS_FIELDS,
)
_SINGULARS = {
    "reference": "references",
    "context": "contexts",
    "tag": "tags",
    "quote": "quotes",
    "source": "sources",
}


class Account(Struct, frozen=True):
    """What became of each column of a table."""

    file: str
    fields: dict[str, list[str]]
    tags: list[str]
    unused: list[str]
    # The fields whose columns are blank in every row.
    empty: list[str] = []

    def __str__(self) -> str:
        parts = [
            f"{name} from {quote_all(columns)}{' (empty)' * (name in self.empty)}"
            for name, columns in self.fields.items()
        ]
        parts += [
            f"{use} {quote_all(columns)}"
            for use, columns in (("tags from", self.tags), ("unused:", self.unused))
            if columns
        ]
        return f"{self.file}: {'; '.join(parts)}."


@dataclass(frozen=True)
class ReadOptions:
    corpus: Path | None = None
    # Our field to the user's column.
    columns: Mapping[str, str] = field(default_factory=dict)
    split: str | None = None
    # Of every text file. Without it, that of each is detected.
    encoding: str | None = None
    # One sheet of a workbook, or several.
    sheet: str | Sequence[str] | None = None
    # Refuses a table that gives no metric anything to score, if its other columns may.
    needs_truth: bool = False
    # What the reader chose on its own, for the user to see.
    notes: dict[str, None] = field(default_factory=dict, compare=False)
    # Told every few seconds how far a slow read has come.
    progress: Callable[[str], None] = field(default=lambda _: None, compare=False)
    accounts: list[Account] = field(default_factory=list, compare=False)

    @property
    def sheets(self) -> Sequence[str]:
        return [self.sheet] if isinstance(self.sheet, str) else self.sheet or ()

    def tell(self, account: Account) -> None:
        self.accounts.append(account)
        self.note(str(account))

    def note(self, remark: str) -> None:
        self.notes[remark] = None

    def for_another_table(self) -> "ReadOptions":
        """Without the choices that are about the main table alone."""
        return ReadOptions(encoding=self.encoding, notes=self.notes, accounts=self.accounts)

    def __post_init__(self) -> None:
        for name in self.columns:
            if name not in FIELDS:
                raise InvalidInput(f"--column does not know the field {name!r}. Use: {', '.join(FIELDS)}.")
        if self.encoding is not None:
            try:
                codecs.lookup(self.encoding)
                "".encode(self.encoding)
            except (LookupError, ValueError):
                raise InvalidInput(
                    f"The encoding {self.encoding!r} is unknown. Use a name such as gb18030 or cp1252."
                ) from None


def parse_columns(flags: Sequence[str]) -> dict[str, str]:
    """Reads the values of `--column FIELD=NAME`."""
    columns: dict[str, str] = {}
    for flag in flags:
        name, _, column = (part.strip() for part in flag.partition("="))
        name = _SINGULARS.get(name.lower(), name.lower())
        if not column:
            raise InvalidInput(f"--column takes FIELD=NAME, such as question=Prompt, not {flag!r}.")
        if columns.setdefault(name, column) != column:
            raise InvalidInput(f"--column names two columns for {name}. Keep one.")
    return columns
