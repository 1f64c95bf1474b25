"""The file formats that a task's pairs are exported in."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import PurePath
from typing import Any, BinaryIO, NamedTuple

import msgspec

from evaluation_server.domain.dataset import Question
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.domain.evaluation import Evaluation
from evaluation_server.domain.pair import UNMATCHED_PREFIX, PairResult
from ragmeter.table import row_of, schema_of, table_of

Pairs = Iterator[PairResult]

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NEEDS_QUOTES = re.compile(b'[",\r\n]')
_NESTED = (dict, list, tuple)
_ROWS_PER_GROUP = 2000
_SHEET_FIELDS = "id question references answerable relevant quotes tags conversation history".split()


def write_jsonl(evaluation: Evaluation, pairs: Pairs, file: BinaryIO) -> None:
    # Each row says what it belongs to, so that the file can stand in for the task as a baseline.
    task = {"id": evaluation.task.id, "status": evaluation.task.status, "total": evaluation.task.total}
    origin = {"task": task, "signature": evaluation.signature}
    for pair in pairs:
        row = {name: value for name, value in row_of(pair).items() if value is not None}
        row["metric"] = pair.metric
        if pair.verdicts:
            row["verdicts"] = list(map(msgspec.structs.asdict, pair.verdicts))
        file.write(_as_json(row | origin) + b"\n")


def write_csv(evaluation: Evaluation, pairs: Pairs, file: BinaryIO) -> None:
    columns = [*row_of(PairResult(0, Question(""))), *_metrics(evaluation)]
    _write_table((row_of(pair) | pair.metric.by_name() for pair in pairs), columns, file)


def _write_table(rows: Iterable[dict[str, Any]], columns: Sequence[str], file: BinaryIO) -> None:
    """The csv module looks at each character, and takes five times as long over retrieved texts."""
    # Excel takes a file for UTF-8 only when it starts with a byte-order mark.
    file.write(codecs.BOM_UTF8)
    for cells in chain([columns], (map(row.get, columns) for row in rows)):
        file.write(b",".join(map(_cell, cells)) + b"\r\n")


def _cell(value: Any) -> bytes:
    if isinstance(value, str):
        data = (f"'{value}" if _FORMULA.match(value) else value).encode()
    elif isinstance(value, _NESTED):
        data = _as_json(value)
    else:
        return b"" if value is None else b"%a" % value
    return b'"%b"' % data.replace(b'"', b'""') if _NEEDS_QUOTES.search(data) else data


def _as_json(value: Any) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=0)


def write_xlsx(evaluation: Evaluation, pairs: Pairs, file: BinaryIO) -> None:
    from evaluation_server.reporting.workbook import write_workbook

    rows = (row_of(pair) | pair.metric.by_name() for pair in pairs)
    write_workbook(evaluation, rows, list(row_of(PairResult(0, Question("")))), _metrics(evaluation), file)


def sheet_writer(file_format: str) -> Callable[[Sequence[Question], BinaryIO], None]:
    """What writes a dataset's questions, with the columns that an export has for them."""
    if (chosen := file_format.lower() or "xlsx") not in ("xlsx", "csv"):
        raise InvalidInput(f"There is no format {file_format!r} for a dataset. Choose from: xlsx, csv.")

    def write(questions: Sequence[Question], file: BinaryIO) -> None:
        whole = (row_of(PairResult(0, question)) for question in questions)
        rows = ({name: row[name] for name in _SHEET_FIELDS} for row in whole)
        if chosen == "csv":
            return _write_table(rows, _SHEET_FIELDS, file)
        from evaluation_server.reporting.workbook import write_workbook

        return write_workbook(None, rows, _SHEET_FIELDS, (), file)

    return write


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
                        _topic(pair), "Q0", passage_id, rank, len(ranking) - rank + 1, evaluation.task.id
                    )
                )


def write_qrels(evaluation: Evaluation, pairs: Pairs, file: BinaryIO) -> None:
    for pair in pairs:
        if pair.question.quotes and not pair.question.relevant:
            raise InvalidInput(
                f"Question {pair.question.id!r} has quotes, which TREC files cannot hold. Export as jsonl."
            )
        for passage_id, grade in pair.question.relevant.items():
            file.write(_trec_line(_topic(pair), 0, passage_id, grade))


def _topic(pair: PairResult) -> str:
    """A run has one list for a topic, so each further repeat is a topic of its own."""
    return f"{pair.question.id}#{pair.repeat + 1}" if pair.repeat else pair.question.id


def _trec_line(*fields: object) -> bytes:
    for field in map(str, fields):
        if field.split() != [field]:
            raise InvalidInput(
                f"The id {field!r} is empty or has a space, which TREC files cannot hold. Export as jsonl."
            )
    return " ".join(map(str, fields)).encode() + b"\n"


def _metrics(evaluation: Evaluation) -> list[str]:
    names = evaluation.signature.metrics
    return [name for name in (*names, *(f"search.{name}" for name in names)) if name in evaluation.scored]


class Format(NamedTuple):
    write: Callable[[Evaluation, Pairs, BinaryIO], None]
    has_contexts: bool = True
    is_text: bool = True


FORMATS = {
    "jsonl": Format(write_jsonl),
    "csv": Format(write_csv),
    "xlsx": Format(write_xlsx, is_text=False),
    "parquet": Format(write_parquet, is_text=False),
    "trec": Format(write_trec, has_contexts=False),
    "qrels": Format(write_qrels, has_contexts=False),
}


# Other programs take a file with one of these endings for something that we do not write.
_OTHER_TEXT = "json tsv md markdown html htm xml yaml yml sql tex rtf".split()
_OTHER_BINARY = (
    "xls xlsm xlsb ods numbers et doc docx odt ppt pptx pdf png gz bz2 xz zst zip tar tgz 7z "
    "arrow feather orc avro pkl pickle npy npz h5 db sqlite"
).split()


def format_for(file_name: str, named: str | None) -> str:
    """The format to write to a file: the one named, or the one that its ending promises."""
    ending = PurePath(file_name).suffix.removeprefix(".").lower()
    chosen = (named or (ending if ending in FORMATS else "jsonl")).lower()
    # Text of a named format may go by another text's ending, as qrels.tsv does.
    is_excused = (
        format_named(chosen).is_text
        and named
        and (ending in _OTHER_TEXT or FORMATS.get(ending, FORMATS["xlsx"]).is_text)
    )
    if ending != chosen and ending in (*FORMATS, *_OTHER_TEXT, *_OTHER_BINARY) and not is_excused:
        what = f"does not fit the format {chosen}" if named else "is not a format of an export"
        raise InvalidInput(f"The ending .{ending} {what}. End the name in one of: .{', .'.join(FORMATS)}.")
    return chosen


def format_named(name: str) -> Format:
    if (chosen := FORMATS.get(name.lower() or "jsonl")) is None:
        raise InvalidInput(f"There is no format {name!r}. Choose from: {', '.join(FORMATS)}.")
    return chosen
