"""Files as people and their programs really save them."""

import datetime
import gzip
import time
import unicodedata
import zipfile

import pyarrow
import pyarrow.parquet
import pytest

from evaluation_server.datasets import ReadOptions, read_dataset
from evaluation_server.domain.dataset import Question
from tests.support.workbooks import workbook

CLEAN = 'id,question,answer\n007,"Which café,\nexactly?",NA\n7,仓库周日发货吗？,仓库周日不发货\n'
EXPECTED = [
    Question("007", "Which café,\nexactly?", ("NA",)),
    Question("7", "仓库周日发货吗？", ("仓库周日不发货",)),
]
ROWS = [{"id": str(number), "question": f"Question number {number}?"} for number in range(100)]


def questions(path, **options):
    return list(read_dataset(path, ReadOptions(**options)).questions())


def separated(delimiter):
    return CLEAN.replace(",", delimiter).replace(f"café{delimiter}", "café,")


SAVED = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "semicolons": "sep=;\n" + separated(";"),
    "tabs in UTF-16": separated("\t").encode("utf-16"),
    "GB18030": CLEAN.encode("gb18030"),
    "title": 'Our "test, 2024\nQuestion\n,,\n' + CLEAN,
    "empty rows": CLEAN.replace("NA\n", "NA\n\n,,\n") + " , ,\n",
    "spaced headers": CLEAN.replace("id,question,answer", " ID , Question ,answer\xa0"),
    "remark in a header": separated(";").replace("answer", "answer (short, exact)"),
    "repeated header": CLEAN.replace("NA\n", "NA\nid,question,answer\n"),
    "pandas index": ",id,question,answer\n0," + CLEAN.split("\n", 1)[1].replace("NA\n", "NA\n1,"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "no-break spaces": CLEAN.replace(" ", "\xa0"),
    "code fence": f"```csv\n{CLEAN}```",
}


@pytest.mark.parametrize("form", SAVED)
def test_a_saved_csv_equals_a_clean_one(save, form):
    assert questions(save("q.csv", SAVED[form])) == EXPECTED


def test_gzip(save):
    assert questions(save("q.csv.gz", gzip.compress(CLEAN.encode()))) == EXPECTED


@pytest.mark.parametrize(
    ("encoding", "word"), [("gb18030", "学校"), ("cp1251", "Москва"), ("utf-16-le", "曼"), ("cp1252", "Ã©")]
)
def test_a_stated_encoding_always_wins(save, encoding, word):
    path = save("q.csv", f"question,answer\nWhat?,{word}\n".encode(encoding))
    assert questions(path, encoding=encoding)[0].references == (word,)


@pytest.mark.parametrize("rows", [3, 3000])
@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("gb18030", "仓库周日发货吗？退货需要几天？"),
        ("cp950", "倉庫週日出貨嗎？退貨需要幾天？"),
        ("cp932", "返品は何日かかりますか？"),
        ("utf-16", "上海的仓库周日发货吗？"),
    ],
)
def test_another_encoding_is_found_and_named(save, encoding, text, rows):
    path, options = (
        save("q.csv", ("id,question\n" + "".join(f"{n},{text}\n" for n in range(rows))).encode(encoding)),
        ReadOptions(),
    )
    assert {each.text for each in read_dataset(path, options).questions()} == {text}
    assert [note for note in options.notes if "was read as" in note] == [f"{path} was read as {encoding}."]


@pytest.mark.parametrize("text", ["Ring the\x07 bell?", "豃餥麨磪", "☃☃ ✓ → ½ ©", "é"])
def test_valid_utf8_is_read_as_utf8(save, text):
    assert questions(save("q.csv", f"question\n{text}\n"))[0].text == text


def test_windows_1252_needs_no_option(save):
    path = save("q.csv", "question;answer\nWhat’s the café’s price?;€5\n".encode("cp1252"))
    assert [(each.text, each.references) for each in questions(path)] == [
        ("What’s the café’s price?", ("€5",))
    ]


def test_the_first_chinese_text_may_come_late(save):
    lines = "".join(f"Question {number} {'x' * 200}\n" for number in range(2000))
    path = save("q.csv", f"question\n{lines}仓库周日发货吗？退货需要几天？\n".encode("gb18030"))
    assert questions(path)[-1].text == "仓库周日发货吗？退货需要几天？"


def test_utf8_that_comes_late_in_one_long_line_is_utf8(save):
    rows = ",".join(f'{{"question": "Question {number} {"x" * 200}"}}' for number in range(2000))
    assert questions(save("q.json", f'[{rows},{{"question": "Café?"}}]'))[-1].text == "Café?"


def test_a_stray_byte_far_into_utf8_is_refused(save, refusal):
    path = save("q.csv", b"question\n" + "the café is?\n".encode() * 5000 + b"caf\xe9?\n")
    assert "Save it as UTF-8" in refusal(questions, path)[0]


def test_commas_in_a_single_column_and_bare_quotes_in_tsv(save):
    assert questions(save("q.csv", "question\nWell, why?\n"))[0].text == "Well, why?"
    assert questions(save("q.tsv", 'id\tquestion\n1\t"Hamlet" is by?\n'))[0].text == '"Hamlet" is by?'


def test_ids_stay_as_typed_unless_the_column_is_floats(save, refusal):
    assert [each.id for each in questions(save("q.csv", "id,question\n7.0,a\n8.0,b\n"))] == ["7", "8"]
    assert [each.id for each in questions(save("q.csv", "id,question\n7.0,a\n7.10,b\n"))] == ["7.0", "7.10"]
    assert "lost digits" in refusal(questions, save("q.csv", "id,question\n1.23457E+17,a\n"))[0]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2,Well, why?,x\n", "the row has 4 cells, and the header 3"),
        ('2,"Why?,x\n3,b,c\n', "a quoted cell never ends"),
        ('2,"Hamlet" by?,x\n', "text follows a closing quote"),
        ("2,Wh", "the file ends in the middle of a row"),
    ],
)
def test_a_broken_row_is_named(save, refusal, row, cause):
    [problem] = refusal(questions, save("q.csv", f"id,question,answer\n1,a,b\n{row}"))
    assert problem.startswith(f"q.csv, line 3: {cause}")


def test_a_workbook_gives_what_its_cells_show(tmp_path):
    path = tmp_path / "q.xlsx"
    table = [
        ["Test set"],
        [],
        ["id", "question", "answer", "topic"],
        [7.0, "A", 1990, "t"],
        [7, "B", 0.5],
        [8, "C", datetime.date(2024, 3, 1)],
    ]
    book = workbook(path, Notes=[["Read me"]], Set=table)
    sheet = book["Set"]
    sheet["A5"].number_format, sheet["C5"].number_format = "000", "0%"
    sheet.merge_cells("D4:D5")
    sheet["XFD100000"] = "stray"
    book.save(path)
    assert questions(path) == [
        Question("7", "A", ("1990",), tags={"topic": "t"}),
        Question("007", "B", ("50%",), tags={"topic": "t"}),
        Question("8", "C", ("2024-03-01",)),
    ]


def test_sheets_and_cells_that_need_a_decision(tmp_path, refusal):
    path = tmp_path / "q.xlsx"
    workbook(path, Old=[["question", "answer"], ["A", "#REF!"], ["B", "=1+1"]], New=[["question"], ["C"]])
    assert refusal(questions, path) == refusal(questions, path, sheet="Old")
    assert questions(path, sheet="new")[0].text == "C"
    error, formula = refusal(questions, path, sheet="Old")
    assert error.startswith(
        "q.xlsx, sheet 'Old', row 2: in the column 'answer', the cell shows the error '#REF!'"
    )
    assert "row 3: in the column 'answer', the formula has no saved value" in formula


@pytest.mark.parametrize("name", ["q.xlsx", "q.parquet", "q.json", "q.jsonl", "q.csv.gz"])
def test_a_truncated_file_is_refused_by_name(save, refusal, name):
    whole = gzip.compress(CLEAN.encode()) if name.endswith(".gz") else save(name, ROWS).read_bytes()
    [problem] = refusal(questions, save(name, whole[: len(whole) * 2 // 3]))
    assert problem.startswith(name)
    assert "cut short" in problem


@pytest.mark.parametrize("real", ["csv", "xlsx", "parquet", "jsonl"])
def test_a_file_of_another_format_is_refused_by_name(save, refusal, real):
    content = save(f"real.{real}", ROWS).read_bytes()
    for claimed in {"csv", "xlsx", "parquet", "jsonl", "csv.gz", "pdf"} - {real}:
        [problem] = refusal(questions, save(f"q.{claimed}", content))
        assert problem.startswith(f"q.{claimed}")


def expanding_gzip(path):
    path.write_bytes(gzip.compress(b"question\n" * 2**20) * 100)


def expanding_workbook(path):
    workbook(path, Set=[["question"], ["A"]])
    with (
        zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/x.xml", "w") as part,
    ):
        for _ in range(257):
            part.write(bytes(2**20))


def expanding_parquet(path):
    column = pyarrow.DictionaryArray.from_arrays([0] * 50_000, ["x" * 20_000])
    pyarrow.parquet.write_table(pyarrow.table({"question": column}), path, store_schema=path.stem == "typed")


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("q.csv.gz", expanding_gzip),
        ("q.xlsx", expanding_workbook),
        ("q.parquet", expanding_parquet),
        ("typed.parquet", expanding_parquet),
    ],
)
def test_a_file_that_expands_too_far_is_refused_quickly(tmp_path, refusal, name, make):
    make(tmp_path / name)
    started = time.process_time()
    [problem] = refusal(questions, tmp_path / name)
    assert problem.startswith(f"{name}: the file expands past the limit of 256 MiB")
    assert time.process_time() - started < 5


def test_a_passage_too_large_to_send(save, refusal):
    corpus = save("c.jsonl", [{"id": "a", "text": "长" * 1_100_000}])
    assert "over the limit of 3 MiB" in refusal(questions, save("q.csv", CLEAN), corpus=corpus)[0]
