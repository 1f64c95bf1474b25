import csv
import io
import json
from statistics import fmean

import openpyxl
import pyarrow.parquet as parquet
import pytest
import pytrec_eval

ROWS = [
    {
        "id": "007",
        "question": "周日发货吗？",
        "answer": "=1+1",
        "references": "=1+1",
        "retrieved": ["b", "a"],
        "relevant": ["a"],
    },
    {"id": "@2", "question": "Line\nbreak?", "answer": "-5", "retrieved": [], "relevant": ["a"]},
]


@pytest.fixture
def task_id(cli):
    (cli.folder / "outputs.jsonl").write_text("".join(json.dumps(row) + "\n" for row in ROWS))
    return cli.json("score", "outputs.jsonl", "-m", "mrr", "-m", "rouge1")["task"]["id"]


def trec_means(cli, task_id, qrels=None):
    run = pytrec_eval.parse_run(cli.run("export", task_id, "--format", "trec").stdout.splitlines())
    qrels = qrels or pytrec_eval.parse_qrel(
        cli.run("export", task_id, "--format", "qrels").stdout.splitlines()
    )
    names = {"ndcg10": "ndcg_cut_10", "ndcg3": "ndcg_cut_3", "mrr": "recip_rank", "map": "map"}
    names |= {"precision": "set_P", "recall": "set_recall"}
    topics = pytrec_eval.RelevanceEvaluator(qrels, set(names.values())).evaluate(run).values()
    return {ours: fmean(topic[theirs] for topic in topics) for ours, theirs in names.items()}


def test_every_format_holds_the_same_scores_and_text_stays_text(cli, task_id):
    lines = [json.loads(line) for line in cli.run("export", task_id).stdout.splitlines()]
    spreadsheet = cli.run("export", task_id, "--format", "csv").output
    cli.run("export", task_id, "-o", "out.parquet")
    table = parquet.read_table(cli.folder / "out.parquet").to_pydict()

    assert [(row["id"], row["answer"], row["retrieved"]) for row in lines] == [
        ("007", "=1+1", ["b", "a"]),
        ("@2", "-5", []),
    ]
    assert [row["metric"] for row in lines] == [
        {"retrieval_metrics": {"mrr": 0.5}, "generation_metrics": {"rouge1": 1.0}},
        {"retrieval_metrics": {"mrr": 0.0}},
    ]
    assert spreadsheet.startswith(b"\xef\xbb\xbfid,")
    cells = csv.DictReader(io.StringIO(spreadsheet.decode("utf-8-sig"), newline=""))
    assert [(row["id"], row["question"], row["answer"], row["rouge1"]) for row in cells] == [
        ("007", "周日发货吗？", "'=1+1", "1.0"),
        ("'@2", "Line\nbreak?", "'-5", ""),
    ]
    assert (table["mrr"], table["rouge1"]) == ([0.5, 0.0], [1.0, None])
    assert trec_means(cli, task_id)["mrr"] == 0.25


def test_a_workbook_has_a_summary_and_rows_whose_text_stays_text(cli, task_id):
    cli.run("export", task_id, "-o", "results.XLSX")
    book = openpyxl.load_workbook(cli.folder / "results.XLSX")
    header, *rows = book["Results"].values

    assert header[:6] == ("id", "question", "answer", "references", "mrr", "rouge1")
    assert [row[:6] for row in rows] == [
        ("007", "周日发货吗？", "=1+1", "=1+1", 0.5, 1),
        ("@2", "Line\nbreak?", "-5", None, 0, None),
    ]
    assert [row[header.index("retrieved")] for row in rows] == ["b; a", "[]"]
    assert {cell.data_type for row in book["Results"] for cell in row} == {"s", "n", "b"}
    assert ("retrieval", "mrr", 0.25) in [row[:3] for row in book["Summary"].values]


@pytest.mark.parametrize(
    "flags", [["-o", "r.xls"], ["-o", "r.json"], ["-o", "r.csv.gz"], ["-o", "r.xlsx", "--format", "csv"]]
)
def test_an_ending_that_promises_another_format_is_refused(cli, flags):
    assert "End the name in" in cli.run("export", "ev-none", *flags, status=2).stderr
    assert not list(cli.folder.iterdir())


def test_a_failed_export_leaves_the_existing_file_as_it_was(cli):
    (cli.folder / "outputs.jsonl").write_text('{"id": "a b", "retrieved": ["x"], "relevant": ["x"]}')
    (cli.folder / "run.trec").write_text("precious")
    task_id = cli.json("score", "outputs.jsonl")["task"]["id"]

    assert "'a b'" in cli.run("export", task_id, "-o", "run.trec", status=2).stderr
    assert (cli.folder / "run.trec").read_text() == "precious"
    assert sorted(path.name for path in cli.folder.iterdir()) == ["outputs.jsonl", "run.trec"]


def test_scifact_reproduces_the_published_bm25_result(cli, shared_data):
    result = cli.json("run", shared_data / "scifact")
    qrels = {}
    for line in (shared_data / "scifact/qrels/test.tsv").read_text().splitlines()[1:]:
        topic, passage, grade = line.split("\t")
        qrels.setdefault(topic, {})[passage] = int(grade)

    means = result["metric"]["retrieval_metrics"]
    assert (means["ndcg10"], result["scored"]["ndcg10"]) == (pytest.approx(0.679, abs=0.015), 300)
    assert "generation_metrics" not in result["metric"]
    assert trec_means(cli, result["task"]["id"], qrels) == pytest.approx(means, abs=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "questions"),
    [("xquad/xquad.en.json", 1190), ("xquad/xquad.zh.json", 1190), ("cmrc2018/cmrc2018_dev.json", 3219)],
)
def test_bm25_finds_the_paragraphs_of_squad_sets(cli, shared_data, path, questions):
    result = cli.json("run", shared_data / path)

    means = result["metric"]["retrieval_metrics"]
    assert (means["ndcg10"] >= 0.95, result["scored"]["ndcg10"]) == (True, questions)
    assert trec_means(cli, result["task"]["id"]) == pytest.approx(means, abs=1e-9)


def test_weknoras_sample_loads_unchanged(cli, shared_data):
    result = cli.json("run", shared_data / "weknora-sample", "-m", "weknora")

    assert (result["task"]["passages"], result["task"]["finished"], len(result["scored"])) == (4, 1, 12)
