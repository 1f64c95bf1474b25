"""Ids for rows that have none. They depend on content alone, so on neither the format nor the order."""

import hashlib
from collections import Counter
from collections.abc import Sequence

import msgspec

from evaluation_server.domain.dataset import Question

_canonical = msgspec.json.Encoder(order="deterministic").encode


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def passage_id(text: str) -> str:
    return "p-" + _digest(" ".join(text.split()).encode())


def conversation_id(opening: Sequence[str]) -> str:
    return "c-" + _digest(_canonical(opening))


def with_ids(questions: Sequence[Question]) -> list[Question]:
    """Names a question by its text, and by its ground truth too where several share a text."""
    texts = Counter(question.text for question in questions if not question.id)
    seen: Counter[str] = Counter()
    named = []
    for question in questions:
        if not question.id:
            name = "q-" + _digest(question.text.encode())
            if texts[question.text] > 1 or not question.text:
                truth = (question.text, sorted(question.references), question.relevant, *question.later_truth)
                name = "q-" + _digest(_canonical(truth))
            seen[name] += 1
            question = msgspec.structs.replace(
                question, id=name if seen[name] == 1 else f"{name}-{seen[name]}"
            )
        named.append(question)
    return named
