"""An export that a person has opened, edited and saved in a spreadsheet program is a dataset."""

import csv

import msgspec
import openpyxl
import pytest

from evaluation_server.datasets import read_dataset, read_outputs
from evaluation_server.domain.dataset import Question, Turn
from evaluation_server.support.messages import as_fields

HISTORY = (Turn("user", "Who wrote it?"), Turn("assistant", '=Ann, "the elder"'))
QUESTIONS = [
    Question(
        "a",
        "Who wrote it?",
        ("=Ann", "007"),
        {"d1": 1, "d2": 1},
        {"topic": "x", "source": "1"},
        conversation="c",
    ),
    Question(
        "b", "-When did she die?", ("1990",), {"Smith, J": 2, "d3": 0}, conversation="c", history=HISTORY
    ),
    Question(
        "c",
        "周日发货吗？\n_x0041_",
        ('["a", "b"]', "[1, 2]", "<r>x</r>"),
        quotes=("Handbook.pdf", "N/A", "+1 day"),
    ),
    Question("d", "Who won in 2099?", answerable=False, tags={"answer": "true"}),
    Question("e", "Is it one id?", ("TRUE",), {"Return policy": 1}, answerable=True),
]


@pytest.fixture
def export(client, tmp_path):
    def write(ending, context="What the old system found."):
        output = {"answer": "wrong", "retrieved": ["x"], "contexts": [{"text": context}]}
        task = client.score([{"question": as_fields(one), "output": output} for one in QUESTIONS])
        task.wait()
        with (path := tmp_path / f"export.{ending}").open("wb") as file:
            task.export(file, ending)
        return path

    return write


def edit(rows):
    """Corrects a reference, adds a column and a row, and deletes a column."""
    header = list(rows[0])
    table = [dict(zip(header, row, strict=True)) | {"owner": "kim"} for row in rows[1:]]
    reference = next(name for name in header if name.startswith("references"))
    table[1][reference] = 1991
    table.append({"question": "New?", reference: "Yes"})
    header = [*(name for name in header if name != "latency_ms"), "owner"]
    return [header, *([row.get(name) for name in header] for row in table)]


def save_csv(path):
    """As Excel does where the decimal mark is a comma."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = edit(list(csv.reader(file)))
    spelled = {"True": "TRUE", "False": "FALSE", "0.0": "0", "0.5": "0,5", "1.0": "1"}
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows([spelled.get(cell, cell) for cell in row] for row in rows)


def save_xlsx(path):
    book = openpyxl.load_workbook(path)
    rows = edit(list(book["Results"].values))
    del book["Results"]
    sheet = book.create_sheet("Results")
    for row in rows:
        sheet.append(row)
    for cell in (cell for row in sheet for cell in row if cell.data_type == "f"):
        cell.data_type = "s"
    book.save(path)


@pytest.mark.parametrize(("ending", "save"), [("csv", save_csv), ("xlsx", save_xlsx)])
def test_an_edited_export_has_the_same_ground_truth(export, ending, save):
    path = export(ending)
    assert list(read_dataset(path).questions()) == [one for one, _ in read_outputs(path)] == QUESTIONS

    save(path)
    dataset = read_dataset(path)
    *edited, new = dataset.questions()

    expected = [msgspec.structs.replace(one, tags=one.tags | {"owner": "kim"}) for one in QUESTIONS]
    expected[1] = msgspec.structs.replace(expected[1], references=("1991",))
    assert edited == expected
    assert (new.text, new.references, dataset.info.passages, dataset.warnings) == ("New?", ("Yes",), 0, [])


def test_a_csv_export_may_be_saved_as_a_workbook(export, save):
    with export("csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(read_dataset(save("saved.xlsx", list(csv.DictReader(file)))).questions()) == QUESTIONS


def test_a_text_too_long_for_a_cell_is_marked_and_never_scored(export, refusal):
    path = export("xlsx", "😀 word " * 6000)
    assert list(read_dataset(path).questions()) == QUESTIONS
    assert "was cut to fit the cell" in refusal(read_outputs, path)[0]
