import json
import shutil

import pytest

from evaluation_server.datasets import (
    Dataset,
    ReadOptions,
    draw_subset,
    read_dataset,
    read_sample,
    write_dataset,
)
from evaluation_server.domain.dataset import Passage, Question
from evaluation_server.domain.errors import InvalidInput, Reason

TABLES = {
    "queries": [{"id": 1, "text": "Where?", "topic": "place"}, {"id": 2, "text": "何时？", "topic": "time"}],
    "corpus": [
        {"id": "10", "text": "In Oslo."},
        {"id": "20", "text": "周日。"},
        {"id": "30", "text": "Other."},
    ],
    "qrels": [{"qid": "1", "pid": 10, "score": 2}, {"qid": "1", "pid": 30, "score": 0}],
    "answers": [{"id": 5, "text": "Oslo"}, {"id": 6, "text": "[1, 2]"}],
    "qas": [{"qid": "1", "aid": "5"}, {"qid": "1", "aid": "6"}],
}
QUESTIONS = [
    Question("1", "Where?", ("Oslo", "[1, 2]"), {"10": 2, "30": 0}, {"topic": "place"}),
    Question("2", "何时？", tags={"topic": "time"}),
]


@pytest.fixture
def five(save, tmp_path):
    def write(extension="parquet", **changes):
        for name, rows in (TABLES | changes).items():
            if rows is not None:
                save(f"set/{name}.{extension}", rows)
        return tmp_path / "set"

    return write


def test_five_tables_in_any_format_with_mixed_id_types(five, extension):
    dataset = read_dataset(five(extension))
    assert list(dataset.questions()) == QUESTIONS
    assert (
        list(dataset.passages()) == list(dataset.passages()) == [Passage(**row) for row in TABLES["corpus"]]
    )
    info = dataset.info
    assert (info.name, info.questions, info.passages, info.answered, info.judged) == ("set", 2, 3, 1, 1)


def test_answers_and_scores_may_be_absent(five):
    dataset = read_dataset(five(answers=None, qas=None, qrels=[{"qid": 2, "pid": 20}]))
    assert [(each.references, each.relevant) for each in dataset.questions()] == [((), {}), ((), {"20": 1})]


def test_exact_repeats_are_dropped(five, tmp_path):
    clean = read_dataset(five()).info
    doubled = read_dataset(five(**{name: rows * 2 for name, rows in TABLES.items()}))
    assert doubled.info == clean
    assert [passage.id for passage in doubled.passages()] == ["10", "20", "30"]


def test_every_problem_is_listed_with_file_and_row(five, refusal):
    folder = five(
        queries=[*TABLES["queries"], {"id": 1, "text": "Why?"}, {"id": 3, "text": " "}],
        corpus=[*TABLES["corpus"], {"id": "10", "text": "In Bergen."}, {"id": "?unmatched-1", "text": "x"}],
        qrels=[
            {"qid": q, "pid": p, "score": s}
            for q, p, s in [(1, 99, 1), (9, 10, 1), (2, 20, 0.5), (1, 10, 1), (1, 10, 2)]
        ],
        qas=[{"qid": 1, "aid": 7}],
    )
    assert [line.split(". ")[0] for line in refusal(read_dataset, folder)] == [
        "set/corpus.parquet, row 4: the id '10' has two texts",
        "set/corpus.parquet, row 5: the id '?unmatched-1' starts with ?unmatched-, which is reserved",
        "set/queries.parquet, row 4: the question is empty",
        "set/queries.parquet, row 3: the id '1' has two texts, 'Where?' and 'Why?'",
        "set/qas.parquet, row 1: the answer '7' is unknown",
        "set/qrels.parquet, row 3: in the column 'score', the grade '0.5' is not a whole number",
        "set/qrels.parquet, row 1: the passage '99' is not in corpus.parquet",
        "set/qrels.parquet, row 2: the question '9' is not in queries.parquet",
        "set/qrels.parquet, row 5: the passage '10' has the grades 1 and 2 for one question",
    ]


def test_missing_files_and_columns_do_not_hide_each_other(five, refusal):
    assert refusal(read_dataset, five(corpus=None, qas=None, qrels=[{"qid": 1, "where": 10}])) == [
        "set: corpus.parquet is missing. Add it, or corpus.csv or corpus.jsonl.",
        "set: qas.parquet is missing. Add it, or qas.csv or qas.jsonl.",
        "set/qrels.parquet, header: there is no pid column; the columns are 'qid', 'where'. "
        "Name one pid in a header row.",
    ]


def test_a_flood_of_one_problem_is_counted(five, refusal):
    problems = refusal(read_dataset, five(qrels=[{"qid": 1, "pid": f"x{n}"} for n in range(1000)]))
    assert len(problems) == 201
    assert "800 more rows" in problems[-1]


def test_a_missing_path(tmp_path):
    with pytest.raises(InvalidInput, match="nothing: there is no such file") as raised:
        read_dataset(tmp_path / "nothing")
    assert raised.value.reason is Reason.INVALID_DATASET


def test_beir_joins_titles_and_keeps_one_split(save, tmp_path, refusal):
    save("b/corpus.jsonl", [{"_id": "a", "title": "T", "text": "x"}, {"_id": "b", "title": "", "text": "y"}])
    save("b/queries.jsonl", [{"_id": name, "text": "q", "metadata": {"k": "v"}} for name in "123"])
    save("b/qrels/test.tsv", "query-id\tcorpus-id\tscore\n2\ta\t1\n")
    save("b/qrels/dev.tsv", "query-id\tcorpus-id\tscore\n3\tb\t2\n")
    folder = tmp_path / "b"
    assert list(read_dataset(folder).passages()) == [Passage("a", "T\nx"), Passage("b", "y")]
    assert list(read_dataset(folder).questions()) == [Question("2", "q", relevant={"a": 1})]
    assert list(read_dataset(folder, ReadOptions(split="dev")).questions()) == [
        Question("3", "q", (), {"b": 2})
    ]
    assert "the splits are 'dev', 'test'" in refusal(read_dataset, folder, ReadOptions(split="train"))[0]


def test_squad_equals_the_same_data_as_a_table(save):
    asked = [
        {"id": "a", "question": "Where?", "answers": [{"text": "Oslo"}, {"text": "Oslo"}, {"text": 1990}]},
        {"id": "b", "question": "Why?", "answers": [], "is_impossible": True},
    ]
    document = {
        "version": "2",
        "data": [{"title": "T", "paragraphs": [{"context": "In Oslo.", "qas": asked}]}],
    }
    squad = read_dataset(save("s.json", json.dumps(document)))
    [passage] = squad.passages()
    rows = [
        {"id": "a", "question": "Where?", "answers": ["Oslo", "1990"], "relevant": passage.id},
        {"id": "b", "question": "Why?", "answerable": "no"},
    ]
    corpus = save("c.csv", [{"id": passage.id, "text": "In Oslo."}])
    assert squad.info.hash == read_dataset(save("t.csv", rows), ReadOptions(corpus=corpus)).info.hash


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("scifact", (300, 5183, 0, 300)),
        ("xquad/xquad.en.json", (1190, 240, 1190, 1190)),
        ("xquad/xquad.zh.json", (1190, 240, 1190, 1190)),
        ("cmrc2018", (3219, 848, 3219, 3219)),
        ("weknora-sample", (1, 4, 1, 1)),
    ],
)
def test_public_datasets_load_and_convert(shared_data, tmp_path, name, counts):
    dataset = read_dataset(shared_data / name)
    info = dataset.info
    assert (info.questions, info.passages, info.answered, info.judged) == counts
    write_dataset(dataset, tmp_path / "copy")
    assert read_dataset(tmp_path / "copy").info.hash == info.hash


def test_the_sample_stays_model_labelled_when_written(tmp_path):
    sample = read_sample()
    write_dataset(sample, tmp_path / "sample")
    assert sample.info.model_labelled
    assert read_dataset(tmp_path / "sample").info == sample.info


def test_a_dataset_without_a_corpus_and_with_awkward_tags_keeps_its_hash(tmp_path):
    questions = [Question("7.0", "Q", ('["a"]',), {"a, b": 1}, {"id": "x", "answer": "y"})]
    write_dataset(Dataset.of("d", tuple, questions), tmp_path / "d")
    assert list(read_dataset(tmp_path / "d").questions()) == questions


def test_writing_never_replaces_files_or_leaves_half(five, tmp_path):
    source = five()
    dataset = read_dataset(source)
    with pytest.raises(InvalidInput, match="already exists"):
        write_dataset(dataset, source)
    shutil.rmtree(source)
    with pytest.raises(InvalidInput, match="corpus"):
        write_dataset(dataset, tmp_path / "copy")
    assert not (tmp_path / "copy").exists()


def test_a_subset_is_seeded_and_has_its_passages():
    sample = read_sample()
    subset = draw_subset(sample, questions=10, distractors=7, seed=1)
    judged = {name for question in subset.questions() for name in question.relevant}
    ids = {passage.id for passage in subset.passages()}
    assert (subset.info.questions, len(ids - judged), judged - ids) == (10, 7, set())
    assert (
        subset.info.hash == draw_subset(sample, 10, 7, 1).info.hash != draw_subset(sample, 10, 7, 2).info.hash
    )
