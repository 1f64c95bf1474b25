"""The text that a person reads in an answer or a reference."""

from evaluation_server.matching.citations import without_citations
from evaluation_server.matching.markup import without_markup
from evaluation_server.matching.reasoning import without_reasoning
from evaluation_server.support.patterns import pattern

# Most texts have none of these, and are read as they are.
_MAY_CITE = pattern(r"[\[【(（#\n¹²³⁰-⁹]")
_MAY_HAVE_MARKUP = pattern(r"[<>*_`\[|#&\\~\n]")
# Slower to look for. Most of those signs stand alone, as in "p < 0.05", and then mean themselves.
_MARKUP = pattern(r"[\n\\`]|\*.*\*|_.*_|<[A-Za-z/!?]|\][(:]|&#?\w+;|~~|\A\s*[>#*+-]")
_MAY_START_A_LIST = pattern(r"1(?<![a-zA-Z1-9.]1)[.)、）]")


def visible_text(text: str) -> str:
    """The text without reasoning, citation marks, Markdown, HTML tags and list numbers."""
    text = without_reasoning(text).strip()
    if _MAY_CITE.search(text):
        text = without_citations(text).strip()
    is_marked = _MAY_HAVE_MARKUP.search(text) and _MARKUP.search(text)
    if is_marked or _MAY_START_A_LIST.search(text) or text.startswith(("- ", "+ ")):
        text = without_markup(text)
    return text
