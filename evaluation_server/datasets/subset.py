"""A smaller dataset for quick runs."""

import hashlib
import heapq
from collections.abc import Iterable, Iterator

from evaluation_server.datasets.dataset import Dataset
from evaluation_server.domain.dataset import Passage
from evaluation_server.matching.lookup import locate


def draw_subset(dataset: Dataset, questions: int, distractors: int, seed: int) -> Dataset:
    """Some questions, the passages that are judged for them or hold their quotes, and that many others."""
    chosen = _draw((question.id for question in dataset.questions()), questions, seed)
    kept = [question for question in dataset.questions() if question.id in chosen]
    judged = {name for question in kept for name in question.relevant}
    places = locate({text for question in kept for text in question.quotes}, dataset.passages)
    judged.update(name for place in places.values() for name in place.passage_ids)
    others = (passage.id for passage in dataset.passages() if passage.id not in judged)
    wanted = judged | _draw(others, distractors, seed)

    def passages() -> Iterator[Passage]:
        return (passage for passage in dataset.passages() if passage.id in wanted)

    return Dataset.of(f"{dataset.info.name}-{len(kept)}", passages, kept, dataset.info.model_labelled)


def _draw(ids: Iterable[str], count: int, seed: int) -> set[str]:
    """By a seeded hash of the id: the file's order does not matter, and a larger draw holds a smaller."""
    return set(
        heapq.nsmallest(count, ids, key=lambda name: hashlib.sha256(f"{seed}:{name}".encode()).digest())
    )
