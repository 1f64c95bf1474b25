"""The text that a person reads in an answer or a reference."""

import re

from evaluation_server.matching.citations import without_citations
from evaluation_server.matching.markup import without_markup
from evaluation_server.matching.reasoning import without_reasoning

# Most texts have none of these, and are read as they are.
_MAY_CITE = re.compile(r"[\[【(（#\n¹²³⁰-⁹]")
_MAY_HAVE_MARKUP = re.compile(r"[<>*_`\[|#&\\~\n]")
_MAY_START_A_LIST = re.compile(r"1[.)、）]")


def visible_text(text: str) -> str:
    """The text without reasoning, citation marks, Markdown, HTML tags and list numbers."""
    text = without_reasoning(text).strip()
    if _MAY_CITE.search(text):
        text = without_citations(text)
    if _MAY_HAVE_MARKUP.search(text) or _MAY_START_A_LIST.search(text) or text.startswith(("- ", "+ ")):
        text = without_markup(text)
    return text
