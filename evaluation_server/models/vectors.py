"""What every embedding model offers."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evaluation_server.config.models import ModelConfig
from evaluation_server.domain.errors import BackendError
from evaluation_server.domain.pair import Usage
from evaluation_server.support.pacing import Pacer

Vectors = NDArray[np.float32]


class Embedder(Protocol):
    config: ModelConfig
    label: str

    @property
    def pacer(self) -> Pacer | None: ...

    async def embed(self, texts: Sequence[str]) -> tuple[Vectors, Usage]:
        """A row of length 1 for each text. The caller batches, and adds any prefix."""

    async def count_cut(self, texts: Sequence[str]) -> int:
        """How many of them the model reads only the start of, as far as that can be known."""

    async def close(self) -> None: ...


def unit_vectors(rows: ArrayLike, label: str) -> Vectors:
    vectors = np.asarray(rows, dtype=np.float64)
    with np.errstate(over="ignore"):
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    if not (np.isfinite(lengths).all() and lengths.all()):
        raise BackendError(f"{label} gave a vector that is empty, all zeros or not a number.")
    unit: Vectors = (vectors / lengths).astype(np.float32)
    return unit
