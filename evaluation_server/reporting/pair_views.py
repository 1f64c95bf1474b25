"""A pair as a page shows it: every chunk with the evidence marked, and what was missed."""

from collections.abc import Collection, Mapping

from evaluation_server.analysis.diagnosis import relevant_ids
from evaluation_server.domain.comparison import Stage
from evaluation_server.domain.pair import UNMATCHED_PREFIX, ChunkKeys, Output, PairResult
from evaluation_server.domain.review import ChunkView, MissedPassage, PairView
from evaluation_server.matching.ranks import ranks_of
from evaluation_server.matching.reasoning import without_reasoning
from evaluation_server.support.text import clip

LONGEST_TEXT = 20_000

_MOST_CHUNKS, _MOST_IDS, _MOST_MISSED = 100, 20, 10
_NO_OUTPUT = Output()


def missed_ids(pair: PairResult) -> list[str]:
    """The relevant passages that the final list lacks, where retrieval is scored by passage."""
    if pair.evidence or not pair.question.relevant or not pair.output or pair.output.retrieved is None:
        return []
    retrieved = set(pair.output.retrieved)
    return [name for name, grade in pair.question.relevant.items() if grade > 0 and name not in retrieved]


def texts_wanted(pair: PairResult) -> list[str]:
    """The passages whose text a view shows, and the pair does not hold."""
    return missed_ids(pair)[:_MOST_MISSED]


def view_of(
    pair: PairResult,
    stage: Stage,
    metrics: Collection[str],
    passages: Mapping[str, str],
    contexts: ChunkKeys,
    longest: int = LONGEST_TEXT,
) -> PairView:
    """`passages` and `contexts` have the texts to show, or what stands for them."""
    output = pair.output or _NO_OUTPUT
    view = PairView(stage, pair.repeat, declined=pair.declined, verdicts=pair.verdicts)
    if output.answer is not None:
        view.answer = clip(without_reasoning(output.answer).strip(), longest)
    # Several times quicker than round(value, 4).
    view.scores = {name: round(value * 1e4) / 1e4 for name, value in pair.metric.items() if name in metrics}
    if pair.failed:
        view.errors = [*filter(None, [pair.error]), *map(": ".join, pair.metric_errors.items())]
    if output.retrieved is None and not contexts:
        return view
    view.has_list = True
    view.chunks, view.unlisted = _chunks(pair, output, contexts)
    if pair.evidence:
        view.quote_ranks = pair.evidence.ranks
    if missed := missed_ids(pair):
        searched = list(dict.fromkeys(output.search or ()))
        view.missed = [
            MissedPassage(name, passages.get(name, ""), searched.index(name) + 1 if name in searched else 0)
            for name in missed[:_MOST_MISSED]
        ]
        view.more_missed = len(missed) - len(view.missed)
    return view


def _chunks(pair: PairResult, output: Output, contexts: ChunkKeys) -> tuple[list[ChunkView], int]:
    """The chunks to show, and the number of the others."""
    retrieved, owners = output.retrieved or (), [ids for _, ids in contexts]
    # Recorded outputs give their ids and their texts as two lists.
    if len(retrieved) == len(contexts) and not any(owners):
        owners = [() if name.startswith(UNMATCHED_PREFIX) else (name,) for name in retrieved]
    listed = [(rank, one[0], ids) for rank, (one, ids) in enumerate(zip(contexts, owners, strict=True), 1)]
    if retrieved and not pair.evidence:
        told = {name for ids in owners for name in ids}
        shared = ranks_of(output)
        listed += [
            (rank, "", () if name.startswith(UNMATCHED_PREFIX) else (name,))
            for rank, name in (
                zip(shared, retrieved, strict=True) if shared else enumerate(dict.fromkeys(retrieved), 1)
            )
            if name not in told and not (contexts and name.startswith(UNMATCHED_PREFIX))
        ]
    relevant = relevant_ids(pair)
    chunks: list[ChunkView] = []
    for rank, text, ids in listed:
        holds = rank in pair.evidence.covering if pair.evidence else not relevant.isdisjoint(ids)
        if len(chunks) < (_MOST_CHUNKS if text or holds else _MOST_IDS):
            chunks.append(ChunkView(rank, text, ids, holds))
    return chunks, len(listed) - len(chunks)
