"""Takes the text out of PDF, Word and PowerPoint files. It runs as a program of its own: see `documents`.

Each line of its input is a path in JSON. Each line of its output is the text, or why there is none.
"""

import json
import resource
import signal
import sys
import zipfile
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

SECONDS = 120
_MEMORY = 2 * 2**30
_EXPANDED = 256 * 2**20
_MOST_CHARACTERS = 1_000_000

_OLE = b"\xd0\xcf\x11\xe0"
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_ENCRYPTED = ("it is encrypted", "Save a copy without the password")


class Unreadable(Exception):
    """Its arguments are the cause and the remedy."""


def _pdf(path: str, scanned: list[int]) -> Iterator[str]:
    import pypdfium2

    try:
        document = pypdfium2.PdfDocument(path)
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower():
            raise Unreadable(*_ENCRYPTED) from None
        raise
    with closing(document):
        for number in range(len(document)):
            with closing(document[number]) as page, closing(page.get_textpage()) as words:
                # PDFium joins a word that was hyphenated at the end of a line, and marks the place.
                text = words.get_text_range().replace("\ufffe", "").replace("\x02", "")
                if not text.strip() and any(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])):
                    scanned.append(number + 1)
            yield text


def _check_package(path: str) -> None:
    with Path(path).open("rb") as file:
        # Office wraps an encrypted file in its older format.
        if file.read(len(_OLE)) == _OLE:
            raise Unreadable("it is encrypted, or in an older format", "Save a copy without a password")
    with zipfile.ZipFile(path) as package:
        if sum(entry.file_size for entry in package.infolist()) > _EXPANDED:
            raise Unreadable(f"it expands past the limit of {_EXPANDED >> 20} MiB", "Split it")


def _paragraphs(root: Any, space: str) -> Iterator[str]:
    """The libraries' own paragraph lists leave out tables, text boxes, fields and tracked insertions."""
    from lxml import etree

    # A text box is saved twice, and so is text that was moved with changes tracked.
    etree.strip_elements(root, _FALLBACK, _WORD + "moveFrom", with_tail=False)
    marks = {space + "tab": "\t", space + "br": "\n", space + "cr": "\n", space + "noBreakHyphen": "-"}
    for paragraph in root.iter(space + "p"):
        runs = (
            one
            for one in paragraph.iter(space + "t", *marks)
            if next(one.iterancestors(space + "p")) is paragraph
        )
        yield "".join(marks.get(one.tag) or one.text or "" for one in runs)


def _docx(path: str, _: list[int]) -> Iterator[str]:
    import docx
    from docx.oxml.parser import parse_xml

    _check_package(path)
    document = docx.Document(path)
    yield from _paragraphs(document.element, _WORD)
    for link in document.part.rels.values():
        if link.reltype.endswith(("/footnotes", "/endnotes")):
            yield from _paragraphs(parse_xml(link.target_part.blob), _WORD)


def _pptx(path: str, _: list[int]) -> Iterator[str]:
    import pptx

    _check_package(path)
    for slide in pptx.Presentation(path).slides:
        yield from _paragraphs(slide.element, _DRAWING)
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame):
            yield notes.text


READERS = {".pdf": _pdf, ".docx": _docx, ".pptx": _pptx}


def _extract(path: str) -> dict[str, Any]:
    kind = Path(path).suffix.lower()
    parts, scanned, size = [], list[int](), 0
    try:
        for part in filter(None, map(str.strip, READERS[kind](path, scanned))):
            parts.append(part)
            size += len(part) + 2
            if size > _MOST_CHARACTERS:
                raise Unreadable(f"its text is over the limit of {_MOST_CHARACTERS:,} characters", "Split it")
    except Unreadable as error:
        return {"fault": error.args}
    except MemoryError:
        return {"fault": (f"reading it takes over {_MEMORY >> 30} GiB of memory", "Split it")}
    except OSError as error:
        return {"fault": (f"it cannot be read ({error.strerror})", "Check its permissions")}
    # Each library has errors of its own for a damaged file, and lets others through.
    except Exception:
        return {"fault": (f"it is broken, or is no {kind[1:].upper()} file", "Save or download it again")}
    return {"text": "\n\n".join(parts).encode(errors="replace").decode(), "scanned": scanned}


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # macOS has no such limit.
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))
    for line in sys.stdin:
        signal.alarm(SECONDS)
        print(json.dumps(_extract(json.loads(line))), flush=True)
        signal.alarm(0)


if __name__ == "__main__":
    main()
