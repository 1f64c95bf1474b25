"""Reads what a system answered and retrieved, with the ground truth to score it against."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from evaluation_server.datasets import cells, identity
from evaluation_server.datasets.account import give_account, look_for_missing
from evaluation_server.datasets.columns import HITS, OUTPUTS
from evaluation_server.datasets.draft import add_grade
from evaluation_server.datasets.formats import open_table
from evaluation_server.datasets.formats.table import Table
from evaluation_server.datasets.layouts import trec
from evaluation_server.datasets.layouts.long_rows import gather_hits
from evaluation_server.datasets.layouts.output_table import OutputTable
from evaluation_server.datasets.options import ReadOptions
from evaluation_server.datasets.problems import Problems, quote, quote_all, refuse
from evaluation_server.datasets.records import Records
from evaluation_server.datasets.turns import with_turns
from evaluation_server.domain.dataset import Question
from evaluation_server.domain.pair import Output

Pair = tuple[Question, Output]
Qrels = dict[str, dict[str, int]]


def read_outputs(path: Path, options: ReadOptions | None = None, qrels: Path | None = None) -> Sequence[Pair]:
    """Checks the whole file, and raises one InvalidDataset that lists every problem."""
    options = options or ReadOptions()
    with Problems().all_at_once() as problems, _collector_paused():
        judged: Qrels = {}
        if qrels:
            with problems.carry_on():
                judged = _read_qrels(qrels, options, problems)
        if trec.is_run(path, options):
            return _JudgedRun(path, trec.read_run(path, options, problems), judged, qrels)
        schema = OUTPUTS.choosing(options.columns)
        table = open_table(path, schema, options)
        if (
            not schema.satisfied_by(table.columns)
            and "retrieved" not in schema.chosen
            and _has_hits(table, qrels)
        ):
            records = Records(table, HITS, problems)
            pairs = list(_JudgedRun(path, trec.read_hits(records), judged, qrels))
        else:
            records = Records(table, schema, problems)
            gather_hits(records)
            known = {name for relevant in judged.values() for name in relevant}
            pairs = _distinct(records, OutputTable(records, known).pairs())
            if judged:
                pairs = _with_qrels(path, pairs, judged)
        give_account(records, options)
        if not problems.concern(path):
            look_for_missing(records, *_missing(pairs), options, problems)
    for warning in problems.warnings:
        options.note(warning)
    return pairs


def _has_hits(table: Table, qrels: Path | None) -> bool:
    return HITS.satisfied_by(table.columns) and bool(
        qrels or {"rank", "score"} & HITS.fields_of(table.columns).keys()
    )


class _JudgedRun(Sequence[Pair]):
    """As trec_eval -c: every judged topic counts, and no other. A topic is ranked when it is taken."""

    def __init__(self, path: Path, run: trec.Run, judged: Qrels, qrels: Path | None) -> None:
        if not qrels:
            raise refuse(path, "a run does not say what is relevant", "Pass the judgments with --qrels")
        _require_shared_ids(path, list(run.topics), judged)
        self._run, self._judged = run, list(judged.items())

    def __len__(self) -> int:
        return len(self._judged)

    def __getitem__(self, at: Any) -> Any:
        topic, relevant = self._judged[at]
        return Question(topic, relevant=relevant), Output(retrieved=self._run.ranking(topic))


def _missing(pairs: list[Pair]) -> tuple[list[str], bool]:
    """The fields that no row has, the likeliest first, and whether some metric applies without them."""
    references = any(question.references or question.answerable is not None for question, _ in pairs)
    judged = any(question.is_judged for question, _ in pairs)
    answer = any(output.answer is not None for _, output in pairs)
    texts = any(output.contexts for _, output in pairs)
    ranking = texts or any(output.retrieved is not None for _, output in pairs)
    given = {"references": references, "answer": answer, "relevant": judged, "reference_contexts": judged}
    missing = [name for name, is_there in given.items() if not is_there]
    # Labels are of no use without a ranking.
    missing = [name for name in missing if ranking or name in ("references", "answer")]
    scorable = (references and (answer or texts)) or (judged and ranking)
    return missing or ([] if scorable else ["retrieved"]), scorable


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Rows hold no cycles, and looking for them takes longer than reading the file."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _read_qrels(path: Path, options: ReadOptions, problems: Problems) -> Qrels:
    judged: Qrels = {}
    for place, question_id, name, grade in trec.read_judgments(path, options, problems):
        add_grade(judged.setdefault(question_id, {}), name, grade, problems, path, place)
    if not judged:
        raise problems.emptiness(path, "the file has no judgments", "Add a line for each relevant passage")
    return judged


def _require_shared_ids(path: Path, ids: list[str], judged: Qrels) -> None:
    if judged and judged.keys().isdisjoint(ids):
        cause = f"none of its ids ({quote_all(ids[:3])}) is in the qrels ({quote_all(list(judged)[:3])})"
        raise refuse(path, cause, "Use the same question ids in both files")


def _with_qrels(path: Path, pairs: list[Pair], judged: Qrels) -> list[Pair]:
    ids = [question.id for question, _ in pairs]
    _require_shared_ids(path, ids, judged)
    if all(output.retrieved is None for _, output in pairs):
        raise refuse(path, "there are no retrieved ids to judge", "Add them, or pass --column retrieved=NAME")
    given = set(ids)
    missing = Output(
        retrieved=(), search=() if any(output.search is not None for _, output in pairs) else None
    )
    return [
        *((replace(question, relevant=judged.get(question.id, {})), output) for question, output in pairs),
        *((Question(name, relevant=judged[name]), missing) for name in judged if name not in given),
    ]


def _with_repeats(records: Records, rows: list[int], pairs: list[Pair], repeats: list[str]) -> list[Pair]:
    """Rows with one question are its repeats, and share an id."""
    distinct = {question.fingerprint(): question for question, _ in pairs}
    named = dict(zip(distinct, identity.with_ids(list(distinct.values())), strict=True))
    pairs = [(named[question.fingerprint()], output) for question, output in pairs]
    seen: set[tuple[str, str]] = set()
    for at, (question, _) in zip(rows, pairs, strict=True):
        if (question.id, repeats[at]) in seen:
            cause = f"two rows are the repeat {quote(repeats[at])} of {quote(question.text or question.id)}"
            records.report(at, cause, "Keep one of them")
        seen.add((question.id, repeats[at]))
    return pairs


def _distinct(records: Records, pairs: list[Pair]) -> list[Pair]:
    """Drops exact copies. With neither id nor question, equal rows may well be different questions."""
    read = with_turns(records, [question for question, _ in pairs])
    rows, pairs = [at for at, _ in read], [(question, pairs[at][1]) for at, question in read]
    repeats = records.values("repeat", cells.text, "")
    if len(set(repeats)) > 1:
        return _with_repeats(records, rows, pairs, repeats)
    ids = {question.id for question, _ in pairs}
    if len(ids) == len(pairs) and "" not in ids:
        return pairs
    seen: dict[tuple[str, str], list[Pair]] = {}
    kept = []
    for index, pair in zip(rows, pairs, strict=True):
        question = pair[0]
        if question.id or question.text:
            earlier = seen.setdefault((question.id, "") if question.id else ("", question.text), [])
            if pair in earlier:
                continue
            if earlier and question.id:
                cause = f"the id {quote(question.id)} is on two different rows"
                records.report(
                    index, cause, "Keep one row for each question, or number them in a column named repeat"
                )
            else:
                earlier.append(pair)
        kept.append(pair)
    questions = identity.with_ids([question for question, _ in kept])
    return [(question, output) for question, (_, output) in zip(questions, kept, strict=True)]
