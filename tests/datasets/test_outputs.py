import pytest

from evaluation_server.datasets import read_outputs
from evaluation_server.domain.dataset import Question
from evaluation_server.domain.pair import Context, Output
from tests.support.scoring import Scorer

FERRY = "The ferry to Tolvey takes 80 minutes, and it sails twice a day in summer."
BUS = "The bus to Tolvey takes 95 minutes, and it leaves from the market square."


def scores(pairs, metric):
    scorer = Scorer([metric])
    return [dict(scorer.score(*pair).items()).get(metric) for pair in pairs]


def test_every_format_gives_the_same_pairs(save, extension):
    rows = [
        {
            "id": "007",
            "question": "Q",
            "answer": "NA",
            "references": ["a", "b"],
            "retrieved": ["y", "x"],
            "relevant": {"x": 2},
            "contexts": ["Y"],
        },
        {"id": "7", "question": "R", "references": ["c"], "relevant": {"z": 1}},
    ]
    assert read_outputs(save(f"o.{extension}", rows)) == [
        (Question("007", "Q", ("a", "b"), {"x": 2}), Output("NA", ("y", "x"), contexts=(Context("Y"),))),
        (Question("7", "R", ("c",), {"z": 1}), Output("", ())),
    ]


def test_a_missing_column_does_not_apply_and_a_blank_one_scores_zero(save):
    row = {"id": 1, "references": "a", "retrieved": ["x"], "relevant": ["x"]}
    assert scores(read_outputs(save("o.jsonl", [row])), "rouge1") == [None]
    assert scores(read_outputs(save("o.jsonl", [row | {"answer": None}])), "rouge1") == [None]
    assert scores(read_outputs(save("o.csv", [row | {"answer": ""}])), "rouge1") == [0]
    failed = [row | {"answer": "a"}, row | {"id": 2, "answer": None, "error": "timeout"}]
    assert scores(read_outputs(save("o.jsonl", failed)), "rouge1") == [1, 0]


@pytest.mark.parametrize(
    "names",
    [
        ("user_input", "response", "reference", "retrieved_contexts", "reference_contexts"),
        ("question", "answer", "ground_truth", "contexts", "reference_contexts"),
        ("input", "actual_output", "expected_output", "retrieval_context", "context"),
        ("input", "actualOutput", "expectedOutput", "retrievalContext", "context"),
    ],
)
def test_ragas_and_deepeval_names(save, names):
    pairs = read_outputs(
        save("o.json", [dict(zip(names, ["Q", "said", "true", [BUS, FERRY], [FERRY]], strict=True))])
    )
    [(question, output)] = pairs
    assert (question.text, question.references, question.tags, output.answer) == ("Q", ("true",), {}, "said")
    assert [context.text for context in output.contexts] == [BUS, FERRY]
    assert scores(pairs, "mrr") == [0.5]


def test_deepeval_joins_contexts_with_a_bar(save):
    row = {"input": "Q", "actual_output": "a", "retrieval_context": f"{BUS}|{FERRY}", "context": FERRY}
    assert scores(read_outputs(save("o.csv", [row])), "mrr") == [0.5]


@pytest.mark.parametrize(
    ("chunk", "reference", "found"),
    [
        (FERRY.upper().replace(" ", "\n"), FERRY, 1),
        (f"{BUS} {FERRY}", FERRY, 1),
        (FERRY[4:40], FERRY, 1),
        (f"{FERRY[20:]} {BUS}", FERRY, 1),
        (FERRY, f"<1-hop>\n\n{FERRY}", 1),
        ("周一至周六发货。仓库周日不发货。", "仓库周日不发货", 1),
        (FERRY.replace("summer", "winter"), FERRY, 0),
        ("The ferry", FERRY, 0),
        ("passage 10", "passage 1", 0),
    ],
)
def test_texts_match_by_overlap_and_not_by_likeness(save, chunk, reference, found):
    row = {"question": "Q", "contexts": [chunk], "reference_contexts": [reference]}
    assert scores(read_outputs(save("o.jsonl", [row])), "recall") == [found]


def test_ids_win_over_texts(save):
    row = {
        "retrieved_context_ids": [1, 2],
        "reference_context_ids": [2],
        "retrieved_contexts": [FERRY, BUS],
        "reference_contexts": [FERRY],
    }
    assert scores(read_outputs(save("o.jsonl", [row])), "mrr") == [0.5]


@pytest.mark.parametrize(
    ("rows", "mrr"),
    [
        ("a b c,b\nd e,e f", [0.5, 0.5]),
        ("d1 d2 d3,d2 d4", [0.5]),
        ('"x; Smith, J","Smith, J"\nQ1 plan; Q2 plan,Q2 plan', [0.5, 0.5]),
        ("Return policy,Shipping policy\nReturn policy,Return policy", [0, 1]),
    ],
)
def test_ids_split_alike_in_both_columns(save, rows, mrr):
    assert scores(read_outputs(save("o.csv", f"retrieved,relevant\n{rows}\n")), "mrr") == mrr


def test_a_single_line_of_lists_is_one_row(save):
    path = save("o.jsonl", [{"retrieved": ["a", "b"], "relevant": ["b", "c"]}])
    assert scores(read_outputs(path), "mrr") == [0.5]


def test_two_runs_have_the_same_questions(save):
    def run(name, offset):
        rows = [
            {
                "question": f"Q{n}",
                "answer": f"{n + offset}",
                "topic": "ab"[n % 2],
                "latency": n + offset,
                "faithfulness": offset,
                "trace": f"{name}{n}",
            }
            for n in range(30)
        ]
        return [question for question, _ in read_outputs(save(name, rows))]

    first = run("a.csv", 0)
    assert first == run("b.jsonl", 1)
    assert first[0].tags == {"topic": "a"}


def test_repeated_rows(save, refusal):
    assert len(read_outputs(save("o.csv", "id,answer\n1,a\n1,a\n"))) == 1
    assert len({q.id for q, _ in read_outputs(save("o.csv", "answer,reference\nyes,yes\nyes,yes\n"))}) == 2
    assert refusal(read_outputs, save("o.csv", "id,answer\n1,a\n1,b\n")) == [
        "o.csv, line 3: the id '1' is on two different rows. "
        "Keep one row for each question, or number them in a column named repeat."
    ]


def test_a_table_with_nothing_to_score(save, refusal):
    assert "--column answer=NAME" in refusal(read_outputs, save("o.csv", "question,reference\nQ,a\n"))[0]


@pytest.mark.parametrize(
    "qrels", ["1 0 a 1\n2 0 b 1\n", "query-id\tcorpus-id\tscore\n1\ta\t1\n2\tb\t1\n", "1\ta\t1\n2\tb\t1\n"]
)
def test_qrels_judge_a_table(save, qrels):
    pairs = read_outputs(save("o.csv", "id,retrieved\n1,x;a\n3,a\n"), qrels=save("qrels.tsv", qrels))
    assert dict(zip((q.id for q, _ in pairs), scores(pairs, "mrr"), strict=True)) == {
        "1": 0.5,
        "3": None,
        "2": 0,
    }


def test_a_run_is_sorted_by_single_precision_score_then_id(save):
    run = save("run.txt", "1 Q0 a 1 1.00000001 x\n1 Q0 b 2 1.0 x\n1 Q0 c 3 2 x\n9 Q0 a 1 1 x\n")
    assert list(read_outputs(run, qrels=save("qrels", "1 0 a 1\n"))) == [
        (Question("1", relevant={"a": 1}), Output(retrieved=("c", "b", "a")))
    ]


def test_problems_in_trec_files(save, refusal):
    run = save("run", "1 Q0 a 1 2 x\n1 Q0 a 2 1 x\n1 Q0 b\n")
    places = [
        line.split(":")[0] for line in refusal(read_outputs, run, qrels=save("qrels", "1 0 a 1\n1 0 b yes\n"))
    ]
    assert places == ["qrels, line 2", "run, line 2", "run, line 3"]
    assert "--qrels" in refusal(read_outputs, save("run", "1 Q0 a 1 2 x\n"))[0]
    assert "same question ids" in refusal(read_outputs, run, qrels=save("qrels", "q1 0 a 1\n"))[0]


def our_name(measure):
    if whole := {"map": "map", "recip_rank": "mrr", "set_P": "precision", "set_recall": "recall"}.get(
        measure
    ):
        return whole
    family, _, cut = measure.rpartition("_")
    name = {"P": "precision", "recall": "recall", "ndcg_cut": "ndcg", "map_cut": "map", "success": "hit"}.get(
        family
    )
    return name and name + cut


@pytest.mark.parametrize(
    ("output", "run", "qrels", "option"),
    [
        ("out.test.aq", "results.test", "qrels.test", ""),
        ("out.test.aqc", "results.trunc", "qrels.test", ""),
        ("out.test.aql", "results.test", "qrels.rel_level", "(min_grade=2)"),
    ],
)
def test_trec_evals_own_output_is_reproduced(shared_data, output, run, qrels, option):
    folder = shared_data / "trec_eval"
    pairs = read_outputs(folder / run, qrels=folder / qrels)
    compared = 0
    for measure, topic, printed in map(str.split, (folder / output).read_text().splitlines()):
        if name := our_name(measure):
            # trec_eval's level does not reach its NDCG, which takes every grade as a gain.
            values = scores(pairs, name if name.startswith("ndcg") else name + option)
            by_topic = {question.id: value for (question, _), value in zip(pairs, values, strict=True)}
            by_topic["all"] = sum(values) / len(values)
            assert by_topic[topic] == pytest.approx(float(printed), abs=0.000051), (measure, topic)
            compared += 1
    assert compared == 43 * 4


def test_a_run_may_mix_its_topics_and_hold_comments(save):
    lines = ["a Q0 d1 1 3 x", "b Q0 d1 1 1 x", "", "# a Q0 d9 1 9 x", "a\tQ0  d2 2 4 x", "#", "a Q0 d1 1 3 x"]
    pairs = read_outputs(save("run.trec", "\n".join(lines)), qrels=save("qrels", "a 0 d1 1\nb 0 d1 1\n"))
    assert [output.retrieved for _, output in pairs] == [("d2", "d1"), ("d1",)]
