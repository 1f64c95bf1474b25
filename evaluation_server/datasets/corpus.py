"""Where passages come from, and the one pass that checks them."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from evaluation_server.datasets import cells, identity
from evaluation_server.datasets.columns import CORPUS
from evaluation_server.datasets.formats import open_table
from evaluation_server.datasets.formats.files import MIB, TextFile, reading
from evaluation_server.datasets.formats.table import Table
from evaluation_server.datasets.options import ReadOptions
from evaluation_server.datasets.problems import Problems, quote, refuse
from evaluation_server.datasets.records import holds_whole_floats
from evaluation_server.domain.dataset import DatasetDigest, Passage

# A passage travels in one gRPC message, of at most 4 MiB.
PASSAGE_LIMIT = 3 * MIB


@dataclass(frozen=True)
class Source:
    """Passages as a file has them, each with its place there. `scan` starts again at every call."""

    path: Path
    scan: Callable[[Problems], Iterable[tuple[str, Passage]]]
    # Other names by which a question may refer to a passage.
    aliases: dict[str, str] = field(default_factory=dict)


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
        return name in self._fingerprints or name in self.source.aliases

    def id_of(self, name: str) -> str:
        return name if name in self._fingerprints else self.source.aliases.get(name, name)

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
    if path.is_dir():
        return _folder_source(path, options)
    schema = CORPUS.choosing(options.columns)
    table = open_table(path, schema, replace(options, sheet=None), large=True)
    fields = {name: columns[0] for name, columns in schema.resolve(path, table.columns).items()}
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


def _folder_source(folder: Path, options: ReadOptions) -> Source:
    """A passage for each file, named by its path in the folder, without the extension unless two need it."""
    with reading(folder):
        files = {_relative_name(file, folder): file for file in sorted(_documents(folder))}
    if not files:
        raise refuse(folder, "the folder has no .txt or .md files", "Add some, or give a table of passages")
    stems = {name: name.rpartition(".")[0] for name in files}
    uses = Counter([*stems.values(), *files])
    ids = {name: stem if uses[stem] == 1 else name for name, stem in stems.items()}

    def scan(problems: Problems) -> Iterator[tuple[str, Passage]]:
        for name, file in files.items():
            content = ""
            with problems.carry_on(), TextFile(file, options).open() as text:
                content = text.read(2 * PASSAGE_LIMIT)
            yield f"file {quote(name)}", Passage(ids[name], cells.text(content))

    return Source(folder, scan, ids | {name.replace("/", "\\"): each for name, each in ids.items()})


def _relative_name(file: Path, folder: Path) -> str:
    return cells.clean(os.fsencode(file.relative_to(folder).as_posix()).decode(errors="backslashreplace"))


def _documents(folder: Path) -> Iterator[Path]:
    for entry in folder.iterdir():
        if entry.name.startswith((".", "__MACOSX")):
            continue
        if entry.is_dir():
            if not folder.resolve().is_relative_to(entry.resolve()):
                yield from _documents(entry)
        elif entry.suffix.lower() in (".txt", ".md", ".markdown") and entry.is_file():
            yield entry
