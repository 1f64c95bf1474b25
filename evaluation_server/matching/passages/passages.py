"""The passages that were needed most recently, folded."""

from collections.abc import Iterable

from cachetools import LRUCache

from evaluation_server.domain.backend import StoredCorpus
from evaluation_server.matching.folding import Folded
from evaluation_server.support.sequences import slices

_MOST_BYTES = 64_000_000
_BYTES_PER_ENTRY = 600
_IDS_PER_READ = 500


class PassageCache:
    def __init__(self, corpus: StoredCorpus) -> None:
        self._corpus = corpus
        self._recent: LRUCache[str, Folded] = LRUCache(_MOST_BYTES, _cost)

    async def get(self, passage_ids: Iterable[str]) -> dict[str, Folded]:
        found, missing = {}, []
        for id_ in dict.fromkeys(passage_ids):
            if id_ in self._recent:
                found[id_] = self._recent[id_]
            else:
                missing.append(id_)
        for ids in slices(missing, _IDS_PER_READ):
            for id_, text in (await self._corpus.texts(ids)).items():
                found[id_] = passage = Folded(text)
                if _cost(passage) <= _MOST_BYTES:
                    self._recent[id_] = passage
        return found

    def offer(self, passage_id: str, passage: Folded) -> None:
        """Keeps a passage that has been read anyway, while there is room."""
        if self._recent.currsize + _cost(passage) <= _MOST_BYTES:
            self._recent[passage_id] = passage


def _cost(passage: Folded) -> int:
    return 4 * len(passage.text) + _BYTES_PER_ENTRY
