"""Writes the bundled sample's Parquet files from dataset/source: `python -m scripts.build_sample`."""

import tomllib
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

DATASET = Path(__file__).resolve().parents[1] / "dataset"
LANGUAGES = ("en", "zh")
_CREDIT = {"origin": "model-written and model-labelled"}


def tables() -> dict[str, pa.Table]:
    sources = {
        language: tomllib.loads((DATASET / "source" / f"{language}.toml").read_text(encoding="utf-8"))
        for language in LANGUAGES
    }
    # The languages take turns, so that a run over the first few questions sees both.
    by_language = [_questions(language, source) for language, source in sources.items()]
    questions = list(chain.from_iterable(zip(*by_language, strict=True)))
    passages = [passage for source in sources.values() for passage in source["passages"].items()]
    rows = {
        "corpus": [{"id": id_, "text": text} for id_, text in passages],
        "queries": [{key: q[key] for key in ("id", "text", "topic", "language")} for q in questions],
        "answers": [{"id": f"{q['id']}-answer", "text": q["answer"]} for q in questions],
        "qas": [{"qid": q["id"], "aid": f"{q['id']}-answer"} for q in questions],
        "qrels": [
            {"qid": q["id"], "pid": id_, "score": grade}
            for q in questions
            for id_, grade in q["relevant"].items()
        ],
    }
    return {name: pa.Table.from_pylist(table, metadata=_CREDIT) for name, table in rows.items()}


def _questions(language: str, source: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {"id": f"{language}-{number:02}", "language": language, **question}
        for number, question in enumerate(source["questions"], 1)
    ]


def main() -> None:
    (DATASET / "samples").mkdir(exist_ok=True)
    for name, table in tables().items():
        pq.write_table(table, DATASET / "samples" / f"{name}.parquet")


if __name__ == "__main__":
    main()
