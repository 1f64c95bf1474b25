"""The passages that were needed most recently, folded."""

from collections import OrderedDict
from collections.abc import Iterable

from evaluation_server.domain.backend import Corpus
from evaluation_server.engine.matching.folding import Folded

_MOST_BYTES = 48_000_000
_BYTES_PER_ENTRY = 600
_IDS_PER_READ = 500


class PassageCache:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._recent: OrderedDict[str, Folded] = OrderedDict()
        self._size = 0

    async def get(self, passage_ids: Iterable[str]) -> dict[str, Folded]:
        found, missing = {}, []
        for id_ in dict.fromkeys(passage_ids):
            if id_ in self._recent:
                self._recent.move_to_end(id_)
                found[id_] = self._recent[id_]
            else:
                missing.append(id_)
        for start in range(0, len(missing), _IDS_PER_READ):
            for id_, text in (await self._corpus.texts(missing[start : start + _IDS_PER_READ])).items():
                found[id_] = Folded(text)
                self._remember(id_, found[id_])
        return found

    def _remember(self, passage_id: str, passage: Folded) -> None:
        if self._recent.setdefault(passage_id, passage) is passage:
            self._size += _cost(passage)
        while self._size > _MOST_BYTES:
            self._size -= _cost(self._recent.popitem(last=False)[1])


def _cost(passage: Folded) -> int:
    return 2 * len(passage.text) + _BYTES_PER_ENTRY
