"""Which column feeds which field, what the reader says about that, and how a user corrects it."""

import json
import shlex

import pytest

from evaluation_server.datasets import ReadOptions, parse_columns, read_dataset, read_outputs
from tests.support.workbooks import workbook

TEXT, OTHER = "Returns are free within thirty days.", "Parcels leave the depot at noon."


def questions(path, **options):
    return list(read_dataset(path, ReadOptions(**options)).questions())


def advised(message):
    """The first flag that a message advises."""
    return parse_columns([shlex.split(message.partition("--column ")[2].rstrip("."))[0].rstrip(";")])


@pytest.mark.parametrize(
    ("header", "answer", "references"),
    [
        ("answer,prediction", "2", ("1",)),
        ("answer,truth", "1", ("2",)),
        ("answers,ground_truths", "1", ("2",)),
        ("answer,output", "2", ("1",)),
        ("答案,回答", "2", ("1",)),
        ("a,pred", "2", ("1",)),
        ("期望答案,实际回答", "2", ("1",)),
        ("outputs.answer,reference.answer", "1", ("2",)),
    ],
)
def test_what_was_said_is_told_from_what_is_true(save, header, answer, references):
    path = save("o.csv", f"q,{header}\nQ,1,2\n")
    [(question, output)] = read_outputs(path)
    assert (output.answer, question.references) == (answer, references)
    assert questions(path)[0].references == references


def test_the_choices_of_a_quiz_are_no_answers(save):
    [question] = questions(save("q.csv", "question,A,B\nQ,1,2\n"))
    assert (question.references, question.tags) == ((), {"A": "1", "B": "2"})


@pytest.mark.parametrize(
    ("row", "is_truth"),
    [
        ({"question": "Q", "ground_truth": "a", "contexts": [TEXT]}, True),
        ({"question": "Q", "ground_truth": "a", "answer": "", "contexts": [TEXT]}, True),
        ({"question": "Q", "ground_truth": "a", "answer": "b", "contexts": [TEXT]}, False),
        ({"question": "Q", "answer": "a", "response": "b", "reference_contexts": [TEXT]}, True),
        ({"input": "Q", "expected_output": "a", "actual_output": "b", "context": [TEXT]}, True),
    ],
)
def test_what_an_old_system_retrieved_is_no_ground_truth(save, row, is_truth):
    dataset = read_dataset(path := save("q.jsonl", [row]))
    assert next(dataset.questions()).quotes == ((TEXT,) if is_truth else ())
    assert len(dataset.warnings) == (0 if is_truth else 1)
    for warning in dataset.warnings:
        assert questions(path, columns=advised(warning))[0].quotes == (TEXT,)


def test_every_column_is_accounted_for(save):
    row = {
        "qid": 1,
        "query": "Q",
        "truth": "a",
        "answer": "b",
        "relevant": "",
        "topic": "x",
        "steps": [{"n": 1}],
    }
    options = ReadOptions()
    read_dataset(path := save("q.jsonl", [row]), options)
    assert list(options.notes) == [
        f"{path}: id from 'qid'; question from 'query'; references from 'truth'; relevant from 'relevant' "
        "(empty); tags from 'topic'; unused: 'answer', 'steps'."
    ]


@pytest.mark.parametrize(
    "more", [{"Musterlösung": "a"}, {"labels": {"by": "x", "final answer": "a"}}, {"output": "a"}]
)
def test_a_table_with_no_ground_truth_names_the_flag_that_finds_it(save, refusal, extension, more):
    path = save(f"q.{extension}", [{"question": "Q", "topic": "x", **more}])
    [problem] = refusal(questions, path, needs_truth=True)
    assert repr(*more) in problem
    assert "'topic'" not in problem
    assert questions(path, columns=advised(problem), needs_truth=True)[0].references == ("a",)
    assert questions(path, columns={"references": "none"}, needs_truth=True)[0].references == ()
    assert len(read_dataset(path).warnings) == 1


def test_the_unread_parts_of_an_object_are_accounted_for(save):
    path = save("q.jsonl", [{"query": "Q", "ground_truth": {"content": "a", "doc_ids": [44]}}])
    dataset = read_dataset(path)
    assert dataset.accounts[0].unused == ["ground_truth.doc_ids"]
    [question] = questions(path, columns=advised(*dataset.warnings))
    assert (question.references, question.relevant) == (("a",), {"44": 1})


def test_bare_questions_are_said_to_only_collect_outputs(save):
    options = ReadOptions(needs_truth=True)
    read_dataset(save("q.csv", "question,team\nA,x\nB,x\nC,y\nD,y\n"), options)
    assert "only collects outputs" in list(options.notes)[-1]


def test_a_column_of_corpus_ids_is_pointed_out(save):
    corpus, path = (
        save("c.csv", "id,text\nreturns,A\n"),
        save("q.csv", "question,answer,where\nQ,a,returns\n"),
    )
    [warning] = read_dataset(path, ReadOptions(corpus=corpus)).warnings
    assert questions(path, corpus=corpus, columns=advised(warning))[0].relevant == {"returns": 1}


def test_paths_reach_into_any_format(save, extension, refusal):
    row = {
        "case": {"ask": {"question": "Q"}},
        "votes": [{"by": "x", "said": "a"}, {"by": "y", "said": "b"}],
        "both": "c;d",
    }
    path = save(f"q.{extension}", [row])
    columns = advised(refusal(questions, path)[0])
    assert columns == {"question": "case.ask.question"}
    for source, references in {
        "votes[].said": "ab",
        "votes[?by=='y'].said": "b",
        "split(both, ';')": "cd",
    }.items():
        [question] = questions(path, columns=columns | {"references": source})
        assert (question.text, question.references) == ("Q", tuple(references))
    assert "leads to nothing" in refusal(questions, path, columns=columns | {"references": "votes[].sad"})[0]
    assert "no column 'votes[.'" in refusal(questions, path, columns=columns | {"references": "votes[."})[0]
    assert "cannot be followed" in refusal(questions, path, columns=columns | {"references": "abs(both)"})[0]


@pytest.mark.parametrize(
    "document",
    [
        {"1": {"question": "A", "answer": "a"}, "2": {"question": "B", "answer": "b"}},
        {"columns": ["id", "question", "answer"], "index": [0, 1], "data": [[1, "A", "a"], [2, "B", "b"]]},
        {
            "v": 2,
            "run": {
                "cases": [
                    {"id": 1, "question": "A", "answer": "a"},
                    {"id": 2, "question": "B", "answer": "b"},
                ]
            },
        },
        [
            {"id": n, "inputs": {"question": q}, "outputs": {"answer": q.lower()}}
            for n, q in ((1, "A"), (2, "B"))
        ],
    ],
)
def test_rows_are_found_in_a_document(save, document):
    found = questions(save("q.json", json.dumps(document, indent=1)))
    assert [(one.id, one.text, one.references) for one in found] == [("1", "A", ("a",)), ("2", "B", ("b",))]


def test_one_document_may_hold_questions_and_corpus(save, refusal):
    document = {"docs": [{"id": "d", "text": TEXT}], "cases": [{"question": "Q", "relevant": ["d"]}]}
    path = save("set.json", json.dumps(document))
    columns = advised(refusal(questions, path)[0].partition("such as")[2].replace(" ", "--column "))
    found = read_dataset(path, ReadOptions(corpus=path, columns=columns | {"passage_rows": "docs"}))
    assert (columns, found.info.judged, found.info.passages) == ({"rows": "cases"}, 1, 1)


@pytest.mark.parametrize(
    "rows",
    [
        [{"query": "Q", "passages": {"is_selected": [0, 1], "passage_text": [OTHER, TEXT]}}],
        [{"question": "Q", "positive_ctxs": [{"text": TEXT}], "hard_negative_ctxs": [{"text": OTHER}]}],
        [{"query": "Q", "pos": [TEXT], "neg": [OTHER]}],
        [
            {
                "question": "Q",
                "context": {"title": ["", "x"], "sentences": [[TEXT], []]},
                "supporting_facts": {"title": [""]},
                "negative": [OTHER],
            }
        ],
        [{"question": "Q", "passage": OTHER, "label": 0}, {"question": "Q", "passage": TEXT, "label": 1}],
        [
            {"question": "Q", "passage": OTHER, "relevant": "no"},
            {"question": "Q", "passage": TEXT, "relevant": "yes"},
        ],
    ],
)
def test_only_the_marked_passages_are_relevant(save, extension, rows):
    dataset = read_dataset(save(f"q.{extension}", rows))
    texts = {one.id: one.text for one in dataset.passages()}
    [question] = dataset.questions()
    assert ([texts[name] for name in question.relevant], set(texts.values())) == ([TEXT], {TEXT, OTHER})


@pytest.mark.parametrize("flag", ["relevance", "relevant", "label"])
def test_a_row_for_each_judgment(save, flag):
    path = save("q.csv", f"question,doc_id,{flag}\nA,x,0\nA,y,1\nB,x,1\n")
    assert [(one.text, one.relevant, one.tags) for one in questions(path)] == [
        ("A", {"x": 0, "y": 1}, {}),
        ("B", {"x": 1}, {}),
    ]


@pytest.mark.parametrize("flag", ["relevant", "is_relevant"])
def test_hits_that_carry_their_own_judgments(save, flag):
    table = f"question,{{}},{flag}\nA,x,0\nA,y,1\n"
    [(question, output)] = read_outputs(save("o.csv", table.format("retrieved")))
    assert (question.relevant, output.retrieved) == ({"x": 0, "y": 1}, ("x", "y"))
    [(question, output)] = read_outputs(save("o.csv", table.format("passage")))
    assert (question.quotes, len(output.contexts)) == (("y",), 2)


def test_a_row_for_each_hit(save):
    table = "id,question,rank,passage,answer\n1,A,2,second,yes\n1 ,A\xa0,1,first,\n2,B,1,only,no\n"
    pairs = read_outputs(save("o.csv", table))
    assert [(one.answer, [chunk.text for chunk in one.contexts]) for _, one in pairs] == [
        ("yes", ["first", "second"]),
        ("no", ["only"]),
    ]


@pytest.mark.parametrize(
    ("name", "run"),
    [
        ("r.tsv", "1\ta\t2\n1\tb\t1\n1\tc\t3\n"),
        ("r.tsv", "1\tb\t9\n1\ta\t7\n1\tc\t2\n"),
        ("r.tsv", "1\ta\t0.5\n1\tb\t0.7\n1\tc\t0.1\n"),
        ("r.csv", "qid,docno,rank,score\n1,a,2,0.3\n1,b,1,0.1\n1,c,3,0.5\n"),
        ("r.csv", "qid,docno,distance\n1,a,0.3\n1,b,0.1\n1,c,0.5\n"),
        ("r.json", '{"1": ["b", "a", "c"], "2": []}'),
    ],
)
@pytest.mark.parametrize(
    "qrels", ['{"1": {"a": 1}}', '{"1": ["a"]}', '[{"qid": 1, "doc_id": "a", "relevant": true}]']
)
def test_forms_of_runs_and_qrels(save, name, run, qrels):
    question, output = read_outputs(save(name, run), qrels=save("qrels.json", qrels))[0]
    assert (question.relevant, output.retrieved) == ({"a": 1}, ("b", "a", "c"))


def test_sheets_may_differ_in_their_headers_and_share_their_numbers(tmp_path):
    options = ReadOptions()
    workbook(
        path := tmp_path / "q.xlsx",
        About=[["Read me"]],
        Billing=[["id", "question", "reference"], [1, "A", "a"]],
        配送=[["说明"], ["序号", "问题", "答案", "难度"], [1, "B", "b", "高"]],
    )
    assert [(one.id, one.references, one.tags) for one in read_dataset(path, options).questions()] == [
        ("Billing/1", ("a",), {"sheet": "Billing"}),
        ("配送/1", ("b",), {"sheet": "配送", "难度": "高"}),
    ]
    assert "and not 'About'" in next(iter(options.notes))


def test_sheets_that_are_versions_of_one_table_need_a_choice(tmp_path, refusal):
    sheets = {name: [["question", "response"], ["A", name]] for name in ("old", "new")}
    workbook(path := tmp_path / "o.xlsx", **sheets)
    assert "Choose with --sheet" in refusal(read_outputs, path)[0]


def test_all_shards_are_read_and_a_missing_one_is_named(save, tmp_path, refusal):
    save("set/queries/queries-00000-of-00001.parquet", [{"_id": "1", "text": "A"}, {"_id": "2", "text": "B"}])
    for split, query in (("test", "1"), ("dev", "2")):
        save(
            f"set/qrels/{split}-00000-of-00001.parquet",
            [{"query-id": query, "corpus-id": "d1", "score": 1.0}],
        )
    shards = [
        save(f"set/corpus/corpus-0000{n}-of-00002.parquet", [{"_id": f"d{n}", "text": "T"}]) for n in (0, 1)
    ]

    assert read_dataset(tmp_path / "set").info.passages == 2
    assert [one.text for one in questions(tmp_path / "set", split="dev")] == ["B"]
    shards[1].unlink()
    assert "1 of the 2 parts" in refusal(questions, tmp_path / "set")[0]


def test_ms_marco_with_its_own_file_names(save, tmp_path):
    save("set/collection.tsv", '0\t"Unclosed, says the text\n1\ttitle\n')
    save("set/queries.dev.tsv", "7\twhat is a title\n8\tunjudged\n")
    save("set/qrels.dev.small.tsv", "7\t0\t1\t1\n")
    dataset = read_dataset(tmp_path / "set")
    assert [one.text for one in dataset.passages()] == ['"Unclosed, says the text', "title"]
    assert [(one.id, one.relevant) for one in dataset.questions()] == [("7", {"1": 1})]
