"""The file formats of `ragmeter export`."""

import codecs
import csv
import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, BinaryIO

from evaluation_server.domain.errors import InvalidInput
from evaluation_server.domain.pair import UNMATCHED_PREFIX
from ragmeter import Evaluation, PairResult, to_dict
from ragmeter.table import flat_scores, row_of, schema_of, table_of

Pairs = Iterator[PairResult]

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_ROWS_PER_GROUP = 2000


def write_jsonl(evaluation: Evaluation, pairs: Pairs, file: BinaryIO) -> None:
    # Each row says what it belongs to, so that the file can stand in for the task as a baseline.
    task = {"id": evaluation.task.id, "status": evaluation.task.status, "total": evaluation.task.total}
    origin = {"task": task, "signature": to_dict(evaluation.signature)}
    for pair in pairs:
        row = {name: value for name, value in row_of(pair).items() if value is not None}
        row["metric"] = to_dict(pair.metric)
        if pair.verdicts:
            row["verdicts"] = to_dict(pair.verdicts)
        file.write(json.dumps(row | origin, ensure_ascii=False).encode() + b"\n")


def write_csv(evaluation: Evaluation, pairs: Pairs, file: BinaryIO) -> None:
    # Excel takes a file for UTF-8 only when it starts with a byte-order mark.
    columns = [*row_of(PairResult()), *_metrics(evaluation)]
    writer = csv.DictWriter(codecs.getwriter("utf-8-sig")(file), columns, extrasaction="ignore")
    writer.writeheader()
    for pair in pairs:
        writer.writerow(
            {name: _cell(value) for name, value in row_of(pair).items()} | flat_scores(pair.metric)
        )


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list | tuple) else value


def write_parquet(evaluation: Evaluation, pairs: Pairs, file: BinaryIO) -> None:
    import pyarrow.parquet as parquet

    metrics = _metrics(evaluation)
    with parquet.ParquetWriter(file, schema_of(metrics)) as writer:
        while some := list(islice(pairs, _ROWS_PER_GROUP)):
            writer.write_table(table_of(some, metrics))


def write_trec(evaluation: Evaluation, pairs: Pairs, file: BinaryIO) -> None:
    for pair in pairs:
        if pair.output and pair.output.retrieved is not None:
            # trec_eval leaves a topic without lines out of its mean, and sorts by score, not by rank.
            ranking = dict.fromkeys(pair.output.retrieved or [f"{UNMATCHED_PREFIX}1"])
            for rank, passage_id in enumerate(ranking, 1):
                file.write(
                    _trec_line(
                        pair.question.id, "Q0", passage_id, rank, len(ranking) - rank + 1, evaluation.task.id
                    )
                )


def write_qrels(evaluation: Evaluation, pairs: Pairs, file: BinaryIO) -> None:
    for pair in pairs:
        for passage_id, grade in pair.question.relevant.items():
            file.write(_trec_line(pair.question.id, 0, passage_id, grade))


def _trec_line(*fields: object) -> bytes:
    for field in map(str, fields):
        if field.split() != [field]:
            raise InvalidInput(
                f"The id {field!r} is empty or has a space, which TREC files cannot hold. Use --format jsonl."
            )
    return " ".join(map(str, fields)).encode() + b"\n"


def _metrics(evaluation: Evaluation) -> list[str]:
    names = evaluation.signature.metrics
    return [name for name in (*names, *(f"search.{name}" for name in names)) if name in evaluation.scored]


WRITERS = {
    "jsonl": write_jsonl,
    "csv": write_csv,
    "parquet": write_parquet,
    "trec": write_trec,
    "qrels": write_qrels,
}
