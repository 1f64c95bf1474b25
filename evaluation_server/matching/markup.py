"""Turns Markdown and HTML into the text that they show."""

import html
import re

import pyromark

from evaluation_server.support.patterns import pattern

_BLOCKS = (
    "p|div|br|hr|ul|ol|li|dl|dt|dd|h[1-6]|table|thead|tbody|tr|pre|blockquote|details|summary|section|article"
)
_INLINE = "a|b|i|u|em|strong|code|span|font|mark|small|sub|sup|del|ins|kbd|cite|img"
_KNOWN = frozenset(f"{_BLOCKS.replace('h[1-6]', 'h1|h2|h3|h4|h5|h6')}|{_INLINE}|td|th".split("|"))
_TAG = pattern(
    r"""</?([A-Za-z][\w:-]*)((?:\s+[\w:-]+=(?:"[^"]{0,2000}"|'[^']{0,2000}'|[^\s<>"']+))*\s*/?)>"""
)
_ANGLE = pattern(rf"{_TAG.pattern}|<(?!https?:|!--)")
_CLOSED = pattern(r"</([A-Za-z][\w:-]*)>")
_OPENED = pattern(r"<([A-Za-z][\w:-]*)")
_CODE = pattern(r"(```[\s\S]{0,5000}?```|`[^`\n]{1,200}`)")
_UNSEEN = pattern(r"<(script|style)\b[^<>]*>[^<]*</\1>|<!--[^<>]*-->", re.IGNORECASE)
_RAISED = pattern(r"<sup>(-?\d{1,3})</sup>")
_RAISED_DIGITS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_TEX = pattern(r"(?:\$\\|\\)(?:boxed|text|mathrm|textbf)\{([^{}]{0,200})\}\$?")
_TEX_FRACTION = pattern(r"\$?\\[dt]?frac\{(\w{1,20})\}\{(\w{1,20})\}\$?")
# Markdown would take these for markup: 5*3*2, >5, a path's backslash, and a lone number as in "1. Januar".
_LITERAL = pattern(
    r"[*>.)\\](?:(?<=\d\*)(?=\d)|(?<=^>)(?=[\d=$])|(?<=\d[.)])(?=\s|$)|(?<=\\)(?=[\\.<]))", re.MULTILINE
)
_LIST_NUMBER = pattern(
    r"^( *)(?:\d{1,3}[.)] +|[(（]\d{1,2}[)）] *|\d{1,2}[、．.）](?=[^\d\s])|[•·①-⑳] *)", re.M
)
_RUN_IN_NUMBER = pattern(r"(?<![^\s:：;；。，])[(（]?(\d{1,2})(?:[.)] |[、）](?!\d))")
_ITEM_NUMBER = pattern(r"\d[.)、）]")
_ITEM_END = pattern(r"(?<=\w)((?:</\w+>|\s)*</li>\s*<li>)")
_BLOCK = pattern(_BLOCKS)
# Emphasis next to Chinese punctuation, which Markdown's own rules leave in place.
_LEFT_OVER = pattern(r"\*\*(?<!\d\*\*)|\*\*(?!\d)|~~")


def without_markup(text: str) -> str:
    """The words as a page would show them, with a line for each block and commas between bare list items."""
    closed = set(map(str.lower, _CLOSED.findall(text))).intersection(map(str.lower, _OPENED.findall(text)))

    def escape(angle: re.Match[str]) -> str:
        """Only a real tag is markup: `List<String>` and `press <Enter>` are text."""
        name = (angle[1] or "").lower()
        return angle[0] if name in _KNOWN or name in closed or angle[2] else f"&lt;{angle[0][1:]}"

    parts = _CODE.split(_bulleted(_UNSEEN.sub("", text)))
    parts[::2] = [_ANGLE.sub(escape, _LITERAL.sub(r"\\\g<0>", _without_tex(part))) for part in parts[::2]]
    page = pyromark.html("".join(parts), options=pyromark.Options.ENABLE_TABLES)
    if "<li>" in page:
        page = _ITEM_END.sub(r",\1", page)
    page = _RAISED.sub(lambda raised: raised[1].translate(_RAISED_DIGITS), page)
    shown = html.unescape(_LEFT_OVER.sub("", _TAG.sub(_in_place_of_tag, page)))
    return "\n".join(filter(None, map(str.strip, shown.split("\n"))))


def _without_tex(text: str) -> str:
    return _TEX.sub(r"\1", _TEX_FRACTION.sub(r"\1/\2", text)) if "\\" in text else text


def _in_place_of_tag(tag: re.Match[str]) -> str:
    name = tag[1].lower()
    return "\n" if _BLOCK.fullmatch(name) else "" if name in _KNOWN and name not in ("td", "th") else "\t"


def _bulleted(text: str) -> str:
    """Numbered items as bullets. It takes two items to make a list."""
    if "\n" in text:
        bulleted, items = _LIST_NUMBER.subn(r"\1- ", text)
        if items > 1:
            return bulleted
    if not _ITEM_NUMBER.search(text):
        return text
    marks = list(_RUN_IN_NUMBER.finditer(text))
    counts_up = len(marks) > 1 and all(int(mark[1]) == number for number, mark in enumerate(marks, 1))
    if counts_up and text[: marks[0].start()].rstrip(" ")[-1:] in ("", ":", "：", "\n"):
        return _RUN_IN_NUMBER.sub("\n- ", text)
    return text
