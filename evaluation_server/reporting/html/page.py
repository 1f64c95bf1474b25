"""The report as one file: the scripts of the browser pages, with the data that they would ask for."""

import base64
import hashlib
import html
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future
from importlib.resources import files
from typing import Any

import msgspec
from msgspec.structs import replace

from evaluation_server.analysis.question_index import QuestionIndex, QuestionList
from evaluation_server.domain.dataset import Question
from evaluation_server.domain.pair import ChunkKeys, PairResult
from evaluation_server.domain.review import Overview, QuestionFilter
from evaluation_server.reporting.figures import label_of
from evaluation_server.reporting.pair_views import LONGEST_TEXT, view_of
from evaluation_server.support.text import clip

_ASSETS = files("evaluation_server.reporting.html") / "assets"
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(.+)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ", re.MULTILINE)
# The script unpacks a block only when it needs one of its items.
_BLOCK_ITEMS = 1000
_COMPRESSION = 6


class Page:
    """Takes the pairs of one task, or of a baseline and its candidates, and gives the HTML."""

    def __init__(self, index: QuestionIndex, metrics: Sequence[str], packer: Executor) -> None:
        self._index, self._metrics, self._packer = index, frozenset(metrics), packer
        self._blocks: dict[str, Future[bytes]] = {}
        self._open: dict[str, list[Any]] = {}
        self._counts: dict[str, int] = {}
        self._texts: dict[bytes, str] = {}
        # The number of each text that the page has, by a chunk's digest and by a passage's id.
        self.chunks: dict[str, str] = {}
        self.passages: dict[str, str] = {}

    def add_texts(self, chunks: Mapping[str, str], passages: Mapping[str, str]) -> None:
        """Those that the page still lacks, before the pairs that show them."""
        self.chunks |= {digest: self._number(text) for digest, text in chunks.items()}
        self.passages |= {name: self._number(text) for name, text in passages.items()}

    def add(self, number: int, contexts: Mapping[int, ChunkKeys], pairs: Sequence[PairResult]) -> None:
        """`contexts` are by position."""
        index, series = self._index, f"pairs-{number}"
        known = len(index.places)
        for pair, stage in zip(pairs, index.add(number, pairs), strict=True):
            listed = [(self.chunks[digest], ids) for digest, ids in contexts.get(pair.position, ())]
            view = view_of(pair, stage, self._metrics, self.passages, listed)
            # A question stands beside its first pair, where the words that they share compress well.
            is_new = index.places[pair.question.id] == known
            self._append(series, (view, self._truth(pair.question, known)) if is_new else (view,))
            known += is_new

    def _truth(self, question: Question, place: int) -> Question:
        """Without what its row holds."""
        text = "" if question.text == self._index.texts[place] else question.text
        return replace(question, id="", text=text, quotes=tuple(map(self._number, question.quotes)))

    def render(self, overview: Overview, lists: Sequence[QuestionList]) -> Iterator[bytes]:
        for series in list(self._open):
            self._close(series)
        for number, listed in enumerate(lists):
            places = listed.find(QuestionFilter())
            rows = {"rows": listed.rows(places), "places": places.tolist(), "slices": listed.slices}
            self._pack(f"list-{number}", rows)
        for number, task in enumerate(self._index.tasks):
            self._pack(f"owners-{number}", task.owners.tolist())
        self._pack("report", {"overview": overview, "block_items": _BLOCK_ITEMS})
        style, script = (_ASSETS / "style.css").read_text("utf-8"), "".join(_modules("report.js", set()))
        yield _head(overview, style, script).encode()
        for name, block in self._blocks.items():
            yield b'<script type="text/plain" id="data-%b">%b</script>\n' % (name.encode(), block.result())
        yield f'<script type="module">{script}</script>\n</body>\n</html>\n'.encode()

    def _number(self, text: str) -> str:
        """Chunks recur from question to question, so the file holds each text once."""
        if not text:
            return ""
        digest = hashlib.sha1(text.encode(), usedforsecurity=False).digest()
        if (number := self._texts.get(digest)) is None:
            number = self._texts[digest] = str(len(self._texts))
            self._append("texts", clip(text, LONGEST_TEXT))
        return number

    def _append(self, series: str, item: object) -> None:
        self._open.setdefault(series, []).append(item)
        count = self._counts[series] = self._counts.get(series, 0) + 1
        if count % _BLOCK_ITEMS == 0:
            self._close(series)

    def _close(self, series: str) -> None:
        self._pack(f"{series}-{(self._counts[series] - 1) // _BLOCK_ITEMS}", self._open.pop(series))

    def _pack(self, name: str, value: object) -> None:
        self._blocks[name] = self._packer.submit(_packed, msgspec.json.encode(value))


def _packed(data: bytes) -> bytes:
    return base64.b64encode(zlib.compress(data, _COMPRESSION))


def _modules(name: str, seen: set[str]) -> Iterator[str]:
    """A module after those that it imports, without its imports and exports. They share one scope."""
    seen.add(name)
    source = (_ASSETS / name).read_text("utf-8")
    for imported in _IMPORT.findall(source):
        if imported not in seen:
            yield from _modules(imported, seen)
    yield _EXPORT.sub("", _IMPORT.sub("", source))


def _head(overview: Overview, style: str, script: str) -> str:
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    summary = "".join(f"<{tag}>{html.escape(line)}</{tag}>" for tag, line in _in_brief(overview))
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<title>Ragmeter</title>
<style>{style}</style>
</head>
<body>
<noscript>{summary}<p>The rest of this report needs JavaScript.</p></noscript>
"""


def _in_brief(overview: Overview) -> Iterator[tuple[str, str]]:
    """For a preview that runs no script."""
    for found in overview.comparisons:
        yield "h1", found.verdict.capitalize()
        yield "p", f"{label_of(found.candidate)} against {label_of(found.baseline)}: {found.headline}"
    for evaluation in (task.evaluation for task in overview.tasks):
        means = [
            f"{name} {mean:.3f}" for name, mean in evaluation.metric.items() if name in overview.lead_metrics
        ]
        yield "p", f"{evaluation.task.name} {evaluation.task.id}: {', '.join(means)}"


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
