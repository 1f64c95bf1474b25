"""Retrieved texts recur from pair to pair, so a task stores each once, under its digest."""

import hashlib
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from sqlalchemy import Connection, Executable, bindparam, func, select

from evaluation_server.store.database import insert_rows
from evaluation_server.store.schema import context_texts

_DIGESTS_PER_QUERY = 5000
_REMEMBERED_CHARACTERS = 12_000_000
_CHARACTERS_PER_ENTRY = 150

_CHOSEN = (context_texts.c.task_id == bindparam("task_id")) & context_texts.c.digest.in_(
    bindparam("digests", expanding=True)
)
_TEXTS = select(context_texts.c.digest, context_texts.c.text).where(_CHOSEN)
# In one row, since each row that is fetched waits for the interpreter.
_STORED = select(func.aggregate_strings(context_texts.c.digest, " ")).where(_CHOSEN)


class ContextTexts:
    """It remembers the texts that were read lately. They stay in the store for as long as their task."""

    def __init__(self) -> None:
        self._recent: dict[str, dict[str, str]] = {}
        self._digests: dict[str, str] = {}
        self._size = 0

    def digest(self, text: str) -> str:
        return self._digests.get(text) or hashlib.sha256(text.encode()).hexdigest()[:24]

    def read(self, db: Connection, task_id: str, digests: set[str]) -> Mapping[str, str]:
        """These texts by their digests, and perhaps others."""
        if not digests:
            return {}
        if self._size > _REMEMBERED_CHARACTERS:
            self._recent, self._digests, self._size = {}, {}, 0
        known = self._recent.setdefault(task_id, {})
        for digest, text in _by_digests(db, _TEXTS, task_id, digests.difference(known)):
            known[digest] = text = text.decode()
            self._digests[text] = digest
            self._size += len(text) + _CHARACTERS_PER_ENTRY
        return known

    def write(self, db: Connection, task_id: str, digests: Mapping[str, str]) -> int:
        """Takes each text with its digest, and returns the bytes added."""
        new = set(digests.values()).difference(self._recent.get(task_id, {}))
        for (stored,) in _by_digests(db, _STORED, task_id, new):
            new.difference_update((stored or "").split())
        rows = [
            {"task_id": task_id, "digest": digest, "text": text.encode()}
            for text, digest in digests.items()
            if digest in new
        ]
        insert_rows(db, context_texts, rows)
        return sum([len(row["text"]) for row in rows])


def _by_digests(db: Connection, query: Executable, task_id: str, digests: Iterable[str]) -> list[Any]:
    remaining = iter(digests)
    rows: list[Any] = []
    while some := list(islice(remaining, _DIGESTS_PER_QUERY)):
        rows += db.execute(query, {"task_id": task_id, "digests": some}).all()
    return rows
