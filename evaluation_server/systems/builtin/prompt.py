"""What is searched for, and what a chat model is told."""

import re
from collections.abc import Sequence

from evaluation_server.domain.backend import Query
from evaluation_server.domain.errors import InvalidInput

DEFAULT_PROMPT = (
    "Answer the question briefly, in the language of the question, using only the passages given. "
    "If they do not hold the answer, say so."
)
DEFAULT_TEMPLATE = "Passages:\n{{contexts}}\n\nQuestion: {{query}}"
_EARLIER_TURNS, _EARLIER_CHARACTERS = 3, 300
_PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")


def search_text(query: Query) -> str:
    """A follow-up may not name its subject, so the user's last messages join it. It counts twice."""
    if not query.history:
        return query.question
    earlier = [turn.content[-_EARLIER_CHARACTERS:] for turn in query.history if turn.role == "user"]
    return "\n".join([query.question, query.question, *reversed(earlier[-_EARLIER_TURNS:])])


def check_template(template: str) -> None:
    names = set(_PLACEHOLDER.findall(template))
    if names != {"contexts", "query"}:
        found = ", ".join(f"{{{{{name}}}}}" for name in sorted(names)) or "none"
        raise InvalidInput(
            "context_template must have the placeholders {{contexts}} and {{query}}, and no other. "
            f"It has {found}."
        )


def fill(template: str, question: str, texts: Sequence[str]) -> str:
    """One pass, so that a placeholder inside a question or a passage stays text."""
    contexts = "\n\n".join(f"[{number}] {text}" for number, text in enumerate(texts, 1))
    return _PLACEHOLDER.sub(lambda match: question if match[1] == "query" else contexts, template)
