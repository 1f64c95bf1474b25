"""Where passages come from, and the one pass that checks them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from evaluation_server.datasets import cells, identity
from evaluation_server.datasets.columns import CORPUS
from evaluation_server.datasets.folder import Folder
from evaluation_server.datasets.formats import open_table, sharded
from evaluation_server.datasets.formats.files import MIB
from evaluation_server.datasets.formats.table import Table
from evaluation_server.datasets.options import Account, ReadOptions
from evaluation_server.datasets.problems import Problems, quote, quote_all
from evaluation_server.datasets.records import holds_whole_floats
from evaluation_server.domain.dataset import DatasetDigest, Passage
from evaluation_server.matching.names import Names, has_extension

# A passage travels in one gRPC message, of at most 4 MiB.
PASSAGE_LIMIT = 3 * MIB


@dataclass(frozen=True)
class Source:
    """Passages as a file has them, each with its place there. `scan` starts again at every call."""

    path: Path
    scan: Callable[[Problems], Iterable[tuple[str, Passage]]]
    # For a folder, the id of each file by its path. A file of a kind that is not read has "".
    files: dict[str, str] = field(default_factory=dict)


class Corpus:
    """A checked source. It keeps the ids, and reads the texts again when they are wanted."""

    def __init__(self, source: Source, digest: DatasetDigest, problems: Problems) -> None:
        self.source = source
        self._fingerprints: dict[str, int] = {}
        self._repeats: set[int] = set()
        for position, (place, passage) in enumerate(source.scan(problems)):
            try:
                if self._admit(passage):
                    digest.add_passage(passage)
                    continue
            except cells.BadCell as bad:
                problems.add(source.path, place, bad.cause, bad.remedy)
            self._repeats.add(position)
        if all(fingerprint == hash("") for fingerprint in self._fingerprints.values()):
            raise problems.emptiness(source.path, "the corpus has no text", "Add passages, or leave it out")

    def _admit(self, passage: Passage) -> bool:
        earlier, fingerprint = self._fingerprints.get(passage.id), hash(passage.text)
        if earlier is None:
            self._fingerprints[cells.unreserved(passage.id)] = fingerprint
        elif earlier != fingerprint:
            raise cells.BadCell(f"the id {quote(passage.id)} has two texts", "Give each passage its own id")
        if len(passage.text) * 4 > PASSAGE_LIMIT and len(passage.text.encode()) > PASSAGE_LIMIT:
            cause = f"the passage {quote(passage.id)} is over the limit of {PASSAGE_LIMIT // MIB} MiB"
            raise cells.BadCell(cause, "Split it into smaller ones")
        return earlier is None

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self.id_of(name) in self._fingerprints

    def id_of(self, name: str) -> str:
        """A name may lack the document's folder or its extension, where that leaves no doubt."""
        files = self.source.files
        if name in self._fingerprints:
            return name
        found = name if name in files else self._names.resolve(name)
        if found and files:
            # Beside Handbook.pdf, Handbook.xlsx is not read, and must not pass for it.
            return files[found] or name
        return found if found and has_extension(name, found) else name

    def knows(self, name: str) -> bool:
        """Whether it names a passage, several, or a file that was left out."""
        return name in self or bool(self.source.files and self._names.fitting(name))

    def absence(self, name: str) -> tuple[str, str]:
        """Why a name is not that of a passage, and the remedy."""
        fitting = self._names.fitting(name)
        if len(fitting) > 1:
            return f"{quote(name)} could be any of {quote_all(fitting)}", "Give its path"
        if fitting and self.source.files:
            return f"{quote(name)} was left out of the corpus", "Make that file readable"
        cause = f"the passage {quote(name)} is not in {self.source.path.name}"
        return cause, "Correct the id, or add the passage to the corpus"

    def was_left_out(self, name: str) -> bool:
        return name not in self and bool(self.source.files) and len(self._names.fitting(name)) == 1

    @cached_property
    def _names(self) -> Names:
        return Names(self.source.files or self._fingerprints)

    def reader(self) -> Callable[[], Iterator[Passage]]:
        """Streams the passages again, without keeping the ids in memory."""
        source, repeats = self.source, self._repeats

        def passages() -> Iterator[Passage]:
            with Problems().all_at_once() as problems:
                for position, (_, passage) in enumerate(source.scan(problems)):
                    if position not in repeats:
                        yield passage

        return passages


def open_corpus(path: Path, options: ReadOptions) -> Source:
    path = sharded(path) or path
    if path.is_dir():
        folder = Folder(path, options)
        return Source(path, folder.scan, dict.fromkeys(folder.files, "") | folder.ids)
    schema = CORPUS.choosing(options.columns)
    table = open_table(path, schema, replace(options, sheet=None), large=True)
    fields = {name: columns[0] for name, columns in schema.resolve(path, table.columns).items()}
    used = {one for column in fields.values() for one in (column, *table.sources.get(column, ()))}
    unused = [column for column in table.columns if column not in used]
    options.tell(Account(str(table.path), {name: [column] for name, column in fields.items()}, [], unused))
    floats = (
        not table.typed
        and "passage_id" in fields
        and holds_whole_floats(table.rows(Problems()), fields["passage_id"])
    )
    return Source(path, lambda problems: _scan_table(table, fields, floats, problems))


def _scan_table(
    table: Table, fields: dict[str, str], floats: bool, problems: Problems
) -> Iterator[tuple[str, Passage]]:
    id_column, title_column = fields.get("passage_id"), fields.get("passage_title")
    for number, row in table.rows(problems):
        try:
            text = cells.text(row.get(fields["passage_text"]))
            if title_column and (title := cells.text(row.get(title_column))):
                text = f"{title}\n{text}".strip()
            name = cells.required_id(row.get(id_column)) if id_column else identity.passage_id(text)
        except cells.BadCell as bad:
            problems.add(table.path, table.place(number), bad.cause, bad.remedy)
        else:
            yield table.place(number), Passage(name.removesuffix(".0") if floats else name, text)
