"""Exact search by cosine similarity, over vectors on disk."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from evaluation_server.models.vectors import Vectors

_KEYS = "keys.i64"
_VECTORS = "vectors.f32"


def append_vectors(folder: Path, keys: Sequence[int], vectors: Vectors) -> None:
    for name, array in ((_KEYS, np.array(keys, dtype=np.int64)), (_VECTORS, vectors)):
        with (folder / name).open("ab") as file:
            file.write(array.tobytes())


class DenseIndex:
    def __init__(self, folder: Path, rows: int, dimensions: int) -> None:
        self._keys = np.memmap(folder / _KEYS, np.int64, "r", shape=rows)
        self._vectors = np.memmap(folder / _VECTORS, np.float32, "r", shape=(rows, dimensions))

    def search(self, vector: Vectors, limit: int) -> list[tuple[float, int]]:
        """The scores and keys of the best `limit` pieces, and of all that tie with the last of them."""
        # Unlike a BLAS product, einsum rounds a row the same way wherever it stands.
        scores = np.einsum("ij,j->i", self._vectors, vector)
        last = max(0, len(scores) - limit)
        best = np.flatnonzero(scores >= np.partition(scores, last)[last])
        return list(zip(scores[best].tolist(), self._keys[best].tolist(), strict=True))
