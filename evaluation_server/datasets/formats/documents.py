"""The text of PDF, Word, PowerPoint and HTML files."""

import json
import os
import queue
import re
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from evaluation_server.datasets.formats import extraction
from evaluation_server.datasets.formats.files import MIB, TextFile, reading
from evaluation_server.datasets.options import ReadOptions
from evaluation_server.datasets.problems import InvalidDataset

_HTML = (".html", ".htm", ".xhtml")
SUFFIXES = (*extraction.READERS, *_HTML)

_LARGEST_PAGE = 32 * MIB
_MOST_WORKERS = 4
_UNSEEN = ("script", "style", "noscript", "template", "svg", "head")
_BLOCKS = (
    "p div br hr li dt dd h1 h2 h3 h4 h5 h6 table tr pre blockquote section article header footer nav main "
    "aside figcaption caption summary option"
)
_BREAK = "\ue000"


class Document(Struct, frozen=True):
    text: str = ""
    # The pages that are a picture with no text.
    scanned: tuple[int, ...] = ()
    # Why it cannot be read, and the remedy.
    fault: tuple[str, str] | None = None


def read_documents(files: Sequence[Path], options: ReadOptions) -> Iterator[Document]:
    """One for each file, in order."""
    count = min(os.cpu_count() or 1, _MOST_WORKERS)
    workers, idle = [_Worker() for _ in range(count)], queue.LifoQueue[_Worker]()
    for worker in workers:
        idle.put(worker)

    def read(file: Path) -> Document:
        if file.suffix.lower() in _HTML:
            return _html(file, options)
        worker = idle.get()
        try:
            return worker.read(file)
        finally:
            idle.put(worker)

    threads = ThreadPoolExecutor(count)
    try:
        yield from threads.map(read, files)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for worker in workers:
            worker.stop()


class _Worker:
    """A process that reads files. PDFium is not thread-safe, and a bad file can make it hang or crash."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def read(self, file: Path) -> Document:
        process = self._process = self._process or subprocess.Popen(
            [sys.executable, "-P", extraction.__file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert process.stdin
        assert process.stdout
        with suppress(BrokenPipeError):
            process.stdin.write(json.dumps(str(file)).encode() + b"\n")
            process.stdin.flush()
        if (line := process.stdout.readline()).endswith(b"\n"):
            return msgspec.json.decode(line, type=Document)
        timed_out = process.wait() == -signal.SIGALRM
        self.stop()
        cause = f"reading it takes over {extraction.SECONDS} seconds" if timed_out else "its reader crashed"
        return Document(fault=(cause, "Split it, or save it again"))

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(BrokenPipeError), process:
                process.kill()


def _html(file: Path, options: ReadOptions) -> Document:
    """What the page shows, with a paragraph for each block."""
    from lxml import etree

    try:
        with reading(file):
            if file.stat().st_size > _LARGEST_PAGE:
                return Document(fault=(f"it is over the limit of {_LARGEST_PAGE // MIB} MiB", "Split it"))
        with TextFile(file, options).open() as text:
            parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
            root = etree.fromstring(text.read().encode() or b" ", parser)
    except InvalidDataset as error:
        return Document(fault=(error.problems[0].cause, error.problems[0].remedy))
    if root is None:
        return Document()
    title = root.findtext("head/title") or ""
    etree.strip_elements(root, *_UNSEEN, with_tail=False)
    gaps = dict.fromkeys(_BLOCKS.split(), _BREAK) | {"td": " ", "th": " "}
    parts = [title, _BREAK]
    for event, element in etree.iterwalk(root, ("start", "end")):
        parts += [gaps.get(element.tag, ""), (element.text if event == "start" else element.tail) or ""]
    blocks = (re.sub(r"\s+", " ", block).strip() for block in "".join(parts).split(_BREAK))
    return Document("\n\n".join(filter(None, blocks)))
