"""A folder of documents as passages, one for each file."""

import os
import tempfile
import time
import weakref
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from evaluation_server.datasets import cells
from evaluation_server.datasets.formats import documents
from evaluation_server.datasets.formats.files import MIB, TextFile, reading
from evaluation_server.datasets.options import ReadOptions
from evaluation_server.datasets.problems import Problems, quote, refuse
from evaluation_server.domain.dataset import Passage
from evaluation_server.support.wording import listed

_PLAIN = (".txt", ".md", ".markdown")
_KINDS = "PDF, DOCX, PPTX, HTML, Markdown or text"
# Enough to show that a text is over the limit of a passage.
_MOST_READ = 6 * MIB
_PROGRESS_SECONDS = 2.0


class Folder:
    """Names each file by its path in the folder, without the extension unless two need it."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self._options = options
        with reading(path):
            self.files = {_relative_name(file, path): file for file in sorted(_files(path))}
        stems = {
            name: name.rpartition(".")[0]
            for name, file in self.files.items()
            if file.suffix.lower() in (*_PLAIN, *documents.SUFFIXES) and file.is_file()
        }
        if not stems:
            others = f", only {listed(list(self.files))}" if self.files else ""
            raise refuse(
                path, f"the folder has no {_KINDS} files{others}", "Add some, or give a table of passages"
            )
        uses = Counter([*stems.values(), *stems])
        self.ids = {name: stem if uses[stem] == 1 else name for name, stem in stems.items()}
        # Documents are slow to read, so their texts wait in a temporary file: where, and how many bytes.
        self._extracted: dict[str, tuple[int, int]] | None = None
        self._spool = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._spool.close)

    def scan(self, problems: Problems) -> Iterator[tuple[str, Passage]]:
        if self._extracted is None:
            self._extracted = dict(self._extract(problems))
        for name, passage_id in self.ids.items():
            file, content = self.files[name], ""
            if name in self._extracted:
                start, size = self._extracted[name]
                content = os.pread(self._spool.fileno(), size, start).decode()
            elif file.suffix.lower() in _PLAIN:
                with problems.carry_on(), TextFile(file, self._options).open() as text:
                    content = text.read(_MOST_READ)
            else:
                continue
            yield f"file {quote(name)}", Passage(passage_id, cells.text(content))

    def _extract(self, problems: Problems) -> Iterator[tuple[str, tuple[int, int]]]:
        for name, file in self.files.items():
            if name not in self.ids:
                cause = "it is not a kind of file that is read" if file.is_file() else "it is no regular file"
                problems.warn(file, "", f"left out, as {cause}", f"Save it as {_KINDS} if it is a document")
        names = [name for name in self.ids if self.files[name].suffix.lower() not in _PLAIN]
        read = documents.read_documents([self.files[name] for name in names], self._options)
        shown_at = time.monotonic()
        for count, (name, document) in enumerate(zip(names, read, strict=True), 1):
            if _is_usable(document, self.files[name], problems):
                yield name, (self._spool.tell(), self._spool.write(document.text.encode()))
            if time.monotonic() - shown_at > _PROGRESS_SECONDS:
                shown_at = time.monotonic()
                self._options.progress(f"Read {count:,} of {len(names):,} documents")


def _is_usable(document: documents.Document, file: Path, problems: Problems) -> bool:
    fault = document.fault
    if not fault and not document.text:
        scanned = ("it is scanned, and has no text", "Run OCR on it")
        fault = scanned if document.scanned else ("it has no text", "Check that it is the right file")
    if fault:
        problems.warn(file, "", f"left out, as {fault[0]}", fault[1])
    elif pages := [str(page) for page in document.scanned]:
        place = f"page{'s' * (len(pages) > 1)} {listed(pages, 10)}"
        problems.warn(file, place, "scanned, with no text", "Run OCR on it if that matters")
    return not fault


def _relative_name(file: Path, folder: Path) -> str:
    return cells.clean(os.fsencode(file.relative_to(folder).as_posix()).decode(errors="backslashreplace"))


def _files(folder: Path) -> Iterator[Path]:
    """Without hidden files, or the lock file of an open document."""
    for entry in folder.iterdir():
        if entry.name.startswith((".", "__MACOSX", "~$")) or entry.name in ("Thumbs.db", "desktop.ini"):
            continue
        if not entry.is_dir():
            yield entry
        elif not folder.resolve().is_relative_to(entry.resolve()):
            yield from _files(entry)
