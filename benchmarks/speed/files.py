"""The commands that read and write files or ask a judge, on texts of which none recurs."""

import json
import random
from collections.abc import Callable, Iterator

from benchmarks.speed import sheets
from benchmarks.speed.features import MOST_GROWTH
from benchmarks.speed.measuring import Row, fresh_cli, seconds_of, to_its_end
from tests.judge.scripted import ScriptedJudge
from tests.support.documents import write_docx, write_pdf
from tests.support.model_server import ModelServer
from tests.support.processes import Process, Ragmeter

LARGE = 20_000
_ROWS_PER_DOCUMENT, _ROWS_PER_VERDICT = 20, 10


def _write_inputs(cli: Ragmeter, count: int) -> None:
    """A sheet, and a folder of documents with questions whose quotes stand in them."""
    rows, rng = list(sheets.rows(count)), random.Random(0)
    for row in rows:
        row["retrieved_contexts"] = [f"{text} {rng.getrandbits(64):x}" for text in row["retrieved_contexts"]]
    (folder := cli.folder / "documents").mkdir()
    quoted = []
    for number, row in enumerate(rows[::_ROWS_PER_DOCUMENT]):
        paragraphs = [text for text in row["retrieved_contexts"] if text.isascii()] + [
            f"The code is {number}."
        ]
        (write_pdf, write_docx)[number % 2](folder / f"{number}.{('pdf', 'docx')[number % 2]}", *paragraphs)
        quoted.append({"question": row["user_input"], "quotes": paragraphs[-1:]})
    for name, some in {"sheet": rows, "judged": rows[::_ROWS_PER_VERDICT], "quoted": quoted}.items():
        (cli.folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in some))


def _steps(cli: Ragmeter, judge: ScriptedJudge, count: int) -> Iterator[tuple[str, Callable[[], object]]]:
    def command(*arguments: object) -> Callable[[], Process]:
        return lambda: to_its_end(cli.spawn(*arguments))

    task_id = command("score", "sheet.jsonl", "--json")().json()["task"]["id"]
    for ending in ("jsonl", "csv", "xlsx", "parquet"):
        yield f"`export` to {ending}", command("export", task_id, "-o", f"export.{ending}")
        yield f"`score` of that {ending}", command("score", f"export.{ending}", "-m", "exact_match")
    yield (
        "`gate` against an export",
        command("gate", task_id, "--baseline", "export.jsonl", "--max-drop", "mrr=1"),
    )
    yield "`delete`", command("delete", task_id)
    yield "`dataset check`", command("dataset", "check", "sheet.jsonl")
    yield "`dataset convert`", command("dataset", "convert", "sheet.jsonl", "-o", "converted")
    yield "`dataset sample`", command("dataset", "sample", "converted", "-o", "sample", "-n", count // 2)
    yield "`run` on PDF and Word files", command("run", "quoted.jsonl", "--corpus", "documents")
    yield "`score` with a judge", command("score", "judged.jsonl", "-m", "correctness", *judge.flags)
    yield "The same, from the cache", command("score", "judged.jsonl", "-m", "correctness", *judge.flags)
    yield (
        "`dataset generate`",
        command(
            "dataset", "generate", "--corpus", "documents", "-o", "new", "-n", count // 100, *judge.flags
        ),
    )


def _times(count: int) -> dict[str, float]:
    with fresh_cli() as cli, ModelServer() as server:
        _write_inputs(cli, count)
        return {feature: seconds_of(work) for feature, work in _steps(cli, ScriptedJudge(server), count)}


def rows() -> Iterator[Row]:
    tenths = _times(LARGE // 10)
    for feature, whole in _times(LARGE).items():
        growth, figures = whole / tenths[feature], (f"{whole:.2f} s", f"a tenth: {tenths[feature]:.2f} s")
        yield Row(feature, *figures, growth, f"≤ {MOST_GROWTH}", growth <= MOST_GROWTH)
