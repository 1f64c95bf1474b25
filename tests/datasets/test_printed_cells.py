"""A cell that spells a list or objects gives what the same data gives in JSON Lines."""

import json
import random

import numpy
import pytest

from evaluation_server.datasets import read_dataset, read_outputs

PIECES = [
    "it's",
    'say "hi"',
    "a, b",
    "[1]",
    "line\nbreak",
    "退货",
    "C:\\dir",
    "{x}",
    "None",
    "😀",
    "a|b",
    "...",
    "word",
]


def text(rng):
    return " ".join(rng.choices(PIECES, k=rng.randint(1, 12))) + " end"


def as_array(value):
    array = numpy.empty(len(value), dtype=object)
    array[:] = value
    return array


SPELLINGS = {
    "JSON": json.dumps,
    "indented JSON": lambda value: json.dumps(value, indent=2, ensure_ascii=False),
    "Python": repr,
    "NumPy": lambda value: str(numpy.array(value)),
    "NumPy's repr": lambda value: repr(numpy.array(value)),
    "NumPy's scalars": lambda value: repr(list(numpy.array(value))),
    "objects from Parquet": lambda value: str(as_array(value)),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_printed_values_read_as_the_values(save, spelling):
    rng, rows = random.Random(spelling), []
    for number in range(40):
        texts = [text(rng) for _ in range(rng.randint(1, 4))]
        rows.append(
            {
                "id": f"q{number}",
                "references": [text(rng) for _ in range(rng.randint(1, 3))],
                "retrieved": rng.sample(range(1, 2000), rng.randint(1, 40)),
                "relevant": [{"doc_id": f"d{n}", "relevance": rng.randint(0, 2)} for n in range(3)],
                "contexts": [
                    {"page_content": one, "metadata": {"page": None, "seen": True}} for one in texts
                ],
                "reference_contexts": texts[:1],
            }
        )
    printed = [
        {name: SPELLINGS[spelling](cell) if name != "id" else cell for name, cell in row.items()}
        for row in rows
    ]

    pairs = read_outputs(save("o.jsonl", rows))
    assert read_outputs(save("o.csv", printed)) == pairs
    assert [[one.text for one in output.contexts] for _, output in pairs] == [
        [one["page_content"] for one in row["contexts"]] for row in rows
    ]


@pytest.mark.parametrize(
    "cell",
    [
        "[Document(metadata={'source': 'a.pdf'}, page_content='One.'), Document(page_content='Two.')]",
        "[(Document(page_content='One.'), np.float32(0.9)), (Document(page_content='Two.'), 0.1)]",
        "[NodeWithScore(node=TextNode(embedding=None, kind=<Kind.TEXT: '1'>, text='One.'), score=1), 'Two.']",
        "[('One.', 0.9), ('Two.', 0.1)]",
        "{'text': array(['One.', 'Two.'], dtype=object), 'url': array(['a', 'b'], dtype='<U1')}",
        "[['One.', 'Two.']]",
    ],
)
def test_what_retrievers_print(save, cell):
    [(_, output)] = read_outputs(save("o.csv", [{"question": "Q", "contexts": cell}]))
    assert [one.text for one in output.contexts] == ["One.", "Two."]


@pytest.mark.parametrize(
    "cell", ["[('b', 0.9), ('a', 0.2)]", "{'a': 0.2, 'b': 0.9}", "[{'doc_id': 'b'}, {'doc_id': 'a'}]"]
)
def test_ids_with_their_scores(save, cell):
    assert read_outputs(save("o.csv", [{"retrieved": cell}]))[0][1].retrieved == ("b", "a")


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        ("contexts", "['One.', 'Tw", "cut short or malformed"),
        ("contexts", "['One.', 'Two.'] and more", "cut short or malformed"),
        ("contexts", "['One.' 'Two.' ... 'Last.']", "cut short or malformed"),
        ("contexts", "[Document(id=5f3a, content: 'One...')]", "cut short or malformed"),
        ("contexts", "[{'url': 'a', 'rank': 1}]", "no text among its keys 'url', 'rank'"),
        ("contexts", "0    One...\n1    Two...\nName: text, dtype: object", "a pandas Series"),
        ("retrieved", "[1 2 3 ... 998 999]", "cut short or malformed"),
        ("references", "{'city': 'Oslo'}", "no text among its keys 'city'"),
        ("references", "[['Oslo'], ['Bergen']]", "may each be an answer"),
        ("response", "['Oslo', 'Bergen']", "is not one text"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(save, refusal, column, cell, cause):
    [problem] = refusal(read_outputs, save("o.csv", [{"question": "Q", "output": "a", column: cell}]))
    assert problem.startswith(f"o.csv, line 2: in the column '{column}'")
    assert cause in problem


@pytest.mark.parametrize(
    "cell",
    [
        "[1] says so",
        '["Help!"] is a film',
        '("Help!")',
        "('a' or 'b')",
        "{x | x > 0}",
        "[0, 1)",
        "[[Yes]]",
        "[“重要”通知]",
    ],
)
def test_text_in_brackets_stays_text(save, cell):
    [question] = read_dataset(save("q.csv", [{"question": "Q", "answer": cell}])).questions()
    assert question.references == (cell,)


def test_an_answer_in_json_stays_text_among_plain_ones(save):
    answers = ['{"answer": "a"}', '["b"]', "c"]
    pairs = read_outputs(save("o.csv", [{"id": at, "response": one} for at, one in enumerate(answers)]))
    assert [output.answer for _, output in pairs] == answers
    assert read_outputs(save("o.csv", [{"response": "['b']"}]))[0][1].answer == "b"


def test_json_that_was_saved_as_a_string_in_json_stays_text(save):
    said, true, found = '["a", "b"]', '{"city": "Oslo"}', '{"rows": [1, '
    [(question, output)] = read_outputs(
        save("o.jsonl", [{"response": said, "reference": true, "context": found}])
    )
    assert (output.answer, question.references, output.contexts[0].text) == (said, (true,), found.strip())


def test_nothing_in_a_cell_is_run(save, refusal, tmp_path):
    cell = f"['a', open({str(tmp_path / 'made')!r}, 'w').close()]"
    assert "malformed" in refusal(read_outputs, save("o.csv", [{"contexts": cell}]))[0]
    assert not (tmp_path / "made").exists()
