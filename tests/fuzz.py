"""Feeds damaged files and replies to the readers. Any error but one of Ragmeter's own is a finding.

    python -m tests.fuzz [SECONDS] [SEED]

Case N of a seed is always the same, and the input of each finding is saved.
"""

import asyncio
import csv
import gzip
import io
import itertools
import json
import random
import sys
import tempfile
import time
import traceback
import zipfile
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path

import docx
import openpyxl
import pyarrow
import pyarrow.parquet

from evaluation_server.config.models import ModelConfig
from evaluation_server.datasets import ReadOptions, read_dataset, read_outputs
from evaluation_server.datasets.layouts.export import read_export
from evaluation_server.domain.errors import RagmeterError
from evaluation_server.metrics.judge import prompts
from evaluation_server.metrics.judge.replies import read_reply
from evaluation_server.models.chat import ChatModel, Message
from evaluation_server.models.embedding import HttpEmbedder
from evaluation_server.models.rerank import Reranker
from evaluation_server.systems.http.section import HttpBackend
from evaluation_server.systems.weknora import chat as weknora
from evaluation_server.systems.weknora.api import Api
from evaluation_server.systems.weknora.hits import check_references, to_chunks
from evaluation_server.systems.weknora.scratch import Conversation
from evaluation_server.systems.weknora.section import WeKnoraBackend
from ragmeter.backend.v1 import session_pb2
from tests.support.model_server import ModelServer, Reply, completion

DEEP = "\ue000"
ODD_VALUES = [
    *(
        None,
        True,
        0,
        -1,
        1.5,
        10**30,
        10**400,
        1e308,
        float("nan"),
        float("inf"),
        "",
        " ",
        "\0",
        "\ud800",
        "²",
    ),
    *("x" * 3000, "北京", "[1, 2", "['a', 1]", "{'a': 1}", "1e999", "a|b", "=A1", "../x", DEEP),
    *([], {}, [[]], [None], [1, "a"], [{}], {"": ""}, {"id": {}}, {"text": 1}, [["a", 1]], {"a": {"b": []}}),
]
ODD_BYTES = [
    b"\0",
    b"\xff\xfe",
    b"\xef\xbb\xbf",
    b'"',
    b"\r",
    b"\n\n",
    b",",
    b"\t",
    b"{",
    b"[" * 2000,
    b"9" * 5000,
]

HISTORY = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
CHUNKS = [{"id": "p1", "text": "Paris is in France.", "score": 0.5}, {"id": "p2", "text": "北京是首都。"}]
QUESTIONS = [
    {"id": f"q{n}", "question": f"Where {n}?", "references": ["Paris"], "relevant": ["p1"], "topic": "geo"}
    for n in range(3)
]
TABLES = [
    QUESTIONS,
    [{"question": one["question"], "answer": "Paris", "context": CHUNKS[0]["text"]} for one in QUESTIONS],
    [one | {"answer": "Paris", "retrieved": ["p1", "p2"], "latency_ms": 3} for one in QUESTIONS],
    [
        one | {"answer": "Paris", "contexts": CHUNKS, "history": HISTORY, "answerable": True}
        for one in QUESTIONS
    ],
    [one | {"quotes": ["in France"], "conversation": "c", "turn": n} for n, one in enumerate(QUESTIONS)],
]
SQUAD_QUESTION = {"id": "q", "question": "Where?", "answers": [{"text": "France", "answer_start": 12}]}
DOCUMENTS = [
    {"data": [{"title": "T", "paragraphs": [{"context": CHUNKS[0]["text"], "qas": [SQUAD_QUESTION]}]}]},
    {"queries": {"q": "Where?"}, "corpus": {"p1": "Paris"}, "relevant_docs": {"q": ["p1"]}},
    {"question": ["Where?", "When?"], "ground_truth": ["Paris", "Now"], "contexts": [["a"], ["b"]]},
    {"q1": {"p1": 2.5, "p2": 1}},
]
EXPORT = [
    json.loads(line) for line in Path(__file__).with_name("store").joinpath("released/export.jsonl").open()
]
HIT = {
    "id": "c",
    "content": "x",
    "score": 1,
    "match_type": 1,
    "metadata": {"base_score": "1", "model_score": "1"},
}
WEKNORA_EVENTS = [
    {"response_type": "tool_result", "data": {"candidate_count": 1}},
    {"response_type": "references", "knowledge_references": [HIT], "data": {"references": [HIT]}},
    {"response_type": "answer", "content": "Paris"},
    {"response_type": "complete", "done": True},
]
ANSWER = {"answer": "Paris", "retrieved": CHUNKS, "search": ["p1", 2], "error": None}
DELTAS = [
    {"choices": [{"delta": {"content": "Paris"}}], "sources": CHUNKS},
    {"choices": [{"delta": {}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 1}},
]


def changed(value, chance):
    """The value with one part of it replaced, dropped or doubled."""
    if not (value and isinstance(value, dict | list)) or chance.random() < 0.1:
        return chance.choice(ODD_VALUES)
    copy = value.copy()
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if (roll := chance.random()) < 0.08:
        del copy[key]
    elif roll < 0.14 and isinstance(copy, list):
        copy.append(copy[key])
    else:
        copy[key] = changed(value[key], chance)
    return copy


def damaged(content, chance):
    at, length = chance.randrange(len(content) + 1), chance.choice([0, 1, 1, 8, len(content)])
    return content[:at] + chance.choice([b"", chance.randbytes(1), *ODD_BYTES]) + content[at + length :]


def variant(value, encode, chance):
    """Half are well formed and hold odd values, and half have broken bytes."""
    if chance.random() < 0.5:
        odd, depth = value, chance.choice([50, 400, 900, 5000])
        for _ in range(chance.randint(1, 3)):
            odd = changed(odd, chance)
        # Not every format can hold it.
        with suppress(Exception):
            return encode(odd).replace(b'"\\ue000"', b"[" * depth + b"]" * depth)
    content = encode(value)
    if content.startswith(b"PK") and chance.random() < 0.8:
        return with_damaged_member(content, chance)
    return damaged(content, chance)


def with_damaged_member(content, chance):
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(saved := io.BytesIO(), "w") as copy:
        victim = chance.choice(source.namelist())
        for name in source.namelist():
            copy.writestr(name, damaged(source.read(name), chance) if name == victim else source.read(name))
    return saved.getvalue()


def as_json(value):
    return json.dumps(value).encode()


def as_lines(rows):
    return b"".join(as_json(row) + b"\n" for row in rows)


def as_events(rows):
    return b"".join(b"data: %s\n\n" % as_json(row) for row in rows)


def cells(rows):
    return [
        list(rows[0]),
        *([one if isinstance(one, str) else repr(one) for one in row.values()] for row in rows),
    ]


def as_csv(rows):
    csv.writer(text := io.StringIO()).writerows(cells(rows))
    return text.getvalue().encode()


def as_workbook(rows):
    book = openpyxl.Workbook()
    for row in cells(rows):
        book.active.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def as_parquet(rows):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), saved := io.BytesIO())
    return saved.getvalue()


def as_word(texts):
    document = docx.Document()
    for text in texts:
        document.add_paragraph(text)
    document.save(saved := io.BytesIO())
    return saved.getvalue()


def as_pdf(texts):
    from reportlab.pdfgen.canvas import Canvas

    page = Canvas(saved := io.BytesIO(), invariant=True, pageCompression=False)
    page.drawString(50, 700, " ".join(texts))
    page.save()
    return saved.getvalue()


def as_html(texts):
    return "".join(f"<table><tr><td><p>{text}</p></td></tr></table>" for text in texts).encode()


def as_columns(rows):
    return "".join(" ".join(map(str, row)) + "\n" for row in rows).encode()


def read_whole(path, options=None):
    dataset = read_dataset(path, options)
    return list(dataset.passages()), list(dataset.questions())


def file_cases(folder):
    """Each is a name, a sound value, how to write it, and what reads it."""

    def case(name, value, encode, read):
        async def run(content):
            (path := folder / name).parent.mkdir(exist_ok=True)
            path.write_bytes(content)
            read(path)

        return name, value, encode, run

    def as_corpus(path):
        corpus = path if path.parent == folder else path.parent
        return read_whole(folder / "plain.csv", ReadOptions(corpus=corpus))

    (folder / "plain.csv").write_text("question,answer\nWhere?,Paris\n")
    (folder / "sound.qrels").write_text("q1 0 p1 1\n")
    (folder / "sound.run").write_text("q1 Q0 p1 1 2.5 tag\n")
    formats = {"csv": as_csv, "json": as_json, "jsonl": as_lines, "xlsx": as_workbook, "parquet": as_parquet}
    formats["jsonl.gz"] = lambda rows: gzip.compress(as_lines(rows), mtime=0)
    for ending, encode in formats.items():
        yield case(f"corpus.{ending}", CHUNKS[:1], encode, as_corpus)
        for rows, read in itertools.product(TABLES, (read_whole, read_outputs)):
            yield case(f"table.{ending}", rows, encode, read)
    for document in DOCUMENTS:
        yield case("document.json", document, as_json, read_whole)
        yield case("document.json", document, as_json, partial(read_outputs, qrels=folder / "sound.qrels"))
    for ending, encode in {"html": as_html, "md": as_html, "docx": as_word, "pdf": as_pdf}.items():
        yield case(f"{ending}/page.{ending}", ["Paris is in France.", "So is Lyon."], encode, as_corpus)
    run, judged = [["q1", "Q0", "p1", 1, 2.5, "tag"]], [["q1", 0, "p1", 1]]
    yield case("run.txt", run, as_columns, partial(read_outputs, qrels=folder / "sound.qrels"))
    yield case("qrels.txt", judged, as_columns, lambda path: read_outputs(folder / "sound.run", qrels=path))
    yield from [case("export.jsonl", EXPORT, as_lines, lambda path: list(read_export(path).pairs))] * 3


def reply_cases(server, clients):
    def case(name, value, encode, call):
        async def run(content):
            kinds = {as_events: "text/event-stream", as_lines: "application/x-ndjson"}
            headers = {"Content-Type": kinds.get(encode, "application/json")}
            server.reply_to = lambda _: Reply(content, headers=headers)
            await call()

        return name, value, encode, run

    def model(kind, create):
        clients.append(create("m", ModelConfig(type=kind, url=server.url)))
        return clients[-1]

    async def ask_weknora():
        searched = [weknora.Hit("c", "x", 1.0)]
        check = partial(check_references, searched=searched, reranked=True)
        to_chunks((await weknora.chat(api, Conversation("a", "s"), {}, "en", check)).references)

    async def judge(content):
        read_reply(content.decode(errors="replace"), prompts.Items)

    said = completion([{"type": "text", "text": "Paris"}]).body | {"error": None}
    yield case("chat", said, as_json, partial(model("chat", ChatModel).complete, [Message("user", "Hi")]))
    vectors = {"data": [{"index": 0, "embedding": [1, 2]}], "usage": {"total_tokens": 1}}
    yield case("embedding", vectors, as_json, partial(model("embedding", HttpEmbedder).embed, ["a"]))
    for scores in ({"results": [{"index": 0, "relevance_score": 1}]}, [{"index": 0, "score": 1}]):
        yield case("rerank", scores, as_json, partial(model("rerank", Reranker).score, "q", ["a"]))
    verdicts = {"verdicts": [{"number": 1, "reason": "So.", "verdict": "supported"}]}
    for encode in (as_json, lambda value: f"Well: {value!r}".encode(errors="replace")):
        yield "judge", verdicts, encode, judge
    replies = [(ANSWER, as_json), ([ANSWER, {"done": True}], as_lines), (said, as_json), (DELTAS, as_events)]
    for preset, (value, encode) in itertools.product((None, None, "openai", "open-webui"), replies):
        clients.append(bridge := HttpBackend(url=server.url, preset=preset).serve(None))
        request = session_pb2.KnowledgeQARequest(question="Where?", chat_model_id="m" if preset else "")
        yield case(f"http-{preset}", value, encode, partial(bridge.KnowledgeQA, request, None))
    api = Api(WeKnoraBackend(url=server.url, api_key="key"))
    clients.append(api.http)
    yield from [case("weknora", WEKNORA_EVENTS, as_events, ask_weknora)] * 3


async def fuzz(seconds, seed, folder):
    """Gives the number of cases with each outcome, and the findings by where they were raised."""
    outcomes, findings, clients, deadline = Counter(), {}, [], time.monotonic() + seconds
    with ModelServer() as server:
        groups = [list(file_cases(folder)), list(reply_cases(server, clients))]
        for number in itertools.takewhile(lambda _: time.monotonic() < deadline, itertools.count()):
            chance = random.Random(f"{seed} {number}")
            name, value, encode, run = chance.choice(chance.choice(groups))
            content = variant(value, encode, chance)
            try:
                await run(content)
                outcomes["read"] += 1
            except RagmeterError:
                outcomes["refused"] += 1
            except Exception as error:
                outcomes["crashed"] += 1
                ours = [
                    one for one in traceback.extract_tb(error.__traceback__) if "site-packages" not in one[0]
                ]
                place = f"{type(error).__name__} in {ours[-1].filename}"
                findings.setdefault((place, ours[-1].lineno), (f"{number}-{Path(name).name}", content, error))
        for client in clients:
            await client.close()
    return outcomes, findings


def main(seconds=180, seed=1):
    with tempfile.TemporaryDirectory() as folder:
        outcomes, findings = asyncio.run(fuzz(seconds, seed, Path(folder)))
    kept = Path(tempfile.mkdtemp(prefix="fuzz-")) if findings else None
    for name, content, error in findings.values():
        (kept / name).write_bytes(content)
        print(
            kept / name, "".join(traceback.format_exception(error, limit=-4, chain=False))[-1500:], sep="\n"
        )
    print(f"Seed {seed}: {dict(outcomes)}")
    return bool(findings)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
