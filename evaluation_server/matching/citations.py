"""Removes the marks with which an answer cites its sources."""

import re

from evaluation_server.support.patterns import pattern

_SOURCE = (
    "(?:id|docs?|document|sources?|refs?|reference|citation|cite|chunk|passage|来源|文档|引用|(?:参考)?资料)"
)
_NUMBERS = r"\d{1,3}(?: ?[,，、;–-] ?\d{1,3}){0,20}"
_ONE_LABEL = rf"{_SOURCE}[ _:：#-]{{0,2}}{_NUMBERS}"
_INSIDE = r"[^\[\]()（）【】\n]"
_LABEL = (
    rf"{_ONE_LABEL}(?: ?[,，;] ?{_ONE_LABEL}){{0,20}}"
    rf"|(?:sources?|citation|cite|来源|出处|引用) ?[:：]{_INSIDE}{{1,200}}"
)
_FILE = rf"{_INSIDE}{{1,100}}\.(?:pdf|docx?|pptx?|xlsx?|md|txt|html?)(?:[#,， ]{_INSIDE}{{0,30}})?"
_LINK = r"(?:\((?:https?:|#|/)[^()\s]{0,500}\))?"
_FORMS = (
    r"^\[\^?\d{1,3}\^?\]:.*",  # a footnote
    rf"\[{_INSIDE}{{1,100}}\]\(CITE\)",
    rf"\[\[(?:{_NUMBERS}|{_LABEL})\]\]{_LINK}",
    rf"\[(?:\^?{_NUMBERS}\^?|\^\w{{1,20}}|{_LABEL})\]{_LINK}",
    rf"\[{_FILE}\](?!\()",
    rf"【(?:{_NUMBERS}|{_LABEL}|{_FILE}|{_INSIDE}{{0,30}}†[^【】\n]{{0,200}})】",
    rf"[(（](?:{_LABEL})[)）]",
    r"##\d{1,3}\$\$",
)
# Brackets in code, and a list of values as in "the range is [0, 1]", are no citations.
_KEPT = r"```[\s\S]{0,5000}?```|`[^`\n]{1,200}`|(?:=|\b(?:is|are|range|interval)|[是为]) ?\[\d+(?:, ?\d+)+\]"
_LONGEST_LEAD = len(" interval ")
_MARK = pattern(rf"({_KEPT})| ?(?=[\[【(（#])(?:{'|'.join(_FORMS)})", re.IGNORECASE | re.MULTILINE)
# Every form starts in one of these ways, and they are far quicker to look for.
_START_OF_MARK = pattern(rf"\[|【|##|\((?i:{_SOURCE}|出处)|（(?i:{_SOURCE}|出处)")
_RAISED_DIGIT = pattern("[⁰¹²³⁴-⁹]")
# After a word or a stop. After a number it is a power, and after one or two letters a unit such as km².
_RAISED = pattern(
    r"(?:(?<=[^\W\d¹²³⁰-⁹]{3})|(?<=[.,;:!?。，”\u4e00-\u9fff]))[⁰¹²³⁴-⁹]+|(?<=\d)¹(?![⁰¹²³⁴-⁹])"
)
_SOURCE_LIST = pattern(
    r"\n[ #*_]*(?:sources?|references?|citations?|learn more|参考(?:资料|文献|来源)?|(?:引用|资料)?来源|出处)"
    r"[ *_]*(?:[:：].*)?(?:\n+ *(?:[-*\[【]|\d{1,3}[.)、]|https?:).*){0,50}\s*\Z",
    re.IGNORECASE,
)
_WORD = pattern(r"\w")


def without_citations(text: str) -> str:
    """The text without citation marks and a closing list of sources. One that is only a mark stays."""
    rest = _SOURCE_LIST.sub("", text)
    if first := _START_OF_MARK.search(rest):
        # _MARK is slow, and only code can begin long before the first mark.
        start = 0 if "`" in rest else max(first.start() - _LONGEST_LEAD, 0)
        rest = rest[:start] + _MARK.sub(lambda mark: mark[1] or "", rest[start:])
    if not rest.isascii() and _RAISED_DIGIT.search(rest):
        rest = _RAISED.sub("", rest)
    return rest if _WORD.search(rest) else text
