import zipfile

import pytest

from evaluation_server.datasets import ReadOptions, draw_subset, read_dataset, write_dataset
from tests.support.documents import write_docx, write_pdf, write_pptx

WARRANTY = "Every device comes with a warranty that lasts for two full years from delivery."
RETURNS = "耳机自签收之日起7天内可以无理由退货，退货时须保留原包装和发票。"
PAGE = """<html><head><meta charset="gbk"><title>常见问题</title><style>p {color: red}</style></head>
<body><script>track()</script><h1>发货</h1><p>仓库<b>周日</b>不发货，
其他时间当天发货。</p><!-- draft --><table><tr><td>Fee</td><td>&yen;8</td></tr></table></body></html>"""


@pytest.fixture
def docs(tmp_path):
    folder = tmp_path / "docs"
    (folder / "zh").mkdir(parents=True)
    filler = " ".join(f"Rule {n} concerns the cafeteria and its hours." for n in range(30))
    write_pdf(
        folder / "Handbook.pdf",
        filler,
        f"{filler}\nEvery device comes with a war-\nranty that lasts",
        "for two full years from delivery.",
    )
    write_pdf(folder / "zh" / "售后.pdf", RETURNS, width=12)
    write_docx(folder / "Prices.docx", "Plans", ("Gold", "$40 a month"), "Students pay half.")
    write_pptx(folder / "Launch.pptx", "Launch", "The kettle ships in May.", "Mention the colours.")
    (folder / "faq.html").write_bytes(PAGE.encode("gbk"))
    return folder


def test_each_format_gives_the_text_that_a_reader_sees(docs, save):
    dataset = read_dataset(save("q.csv", "question\nWhy?\n"), ReadOptions(docs))
    texts = {passage.id: passage.text for passage in dataset.passages()}

    assert texts.pop("Handbook").endswith(
        "a warranty that lasts\nPage 2\n\nfor two full years from delivery.\nPage 3"
    )
    assert texts.pop("zh/售后").replace("\n", "") == RETURNS + "Page 1"
    assert texts == {
        "Prices": "Plans\n\nGold\n\n$40 a month\n\nStudents pay half.",
        "Launch": "Launch\n\nThe kettle ships in May.\n\nMention the colours.",
        "faq": "常见问题\n\n发货\n\n仓库周日不发货， 其他时间当天发货。\n\nFee ¥8",
    }
    assert dataset.warnings == []


def test_every_file_that_gives_no_text_is_named(docs, save):
    write_pdf(docs / "locked.pdf", "Secret", password="word")
    write_pdf(docs / "scan.pdf", None)
    write_pdf(docs / "partly.pdf", "Typed", None)
    save("docs/cut.pdf", (docs / "Handbook.pdf").read_bytes()[:300])
    save("docs/cut.docx", (docs / "Prices.docx").read_bytes()[:900])
    save("docs/locked.docx", b"\xd0\xcf\x11\xe0" + bytes(100))
    save("docs/old.doc", "x")
    save("docs/blank.html", "")
    save("docs/~$Prices.docx", "x")
    with zipfile.ZipFile(docs / "bomb.pptx", "w") as package:
        package.writestr("a", "a")
        package.infolist()[0].file_size = 2**30
    sheet = save("q.csv", "question,relevant\nA,scan.pdf\nB,Prices\n")

    dataset = read_dataset(sheet, options := ReadOptions(docs))

    expected = {
        "old.doc": "not a kind of file that is read",
        "blank.html": "has no text",
        "bomb.pptx": "expands past the limit",
        "cut.docx": "broken",
        "cut.pdf": "broken",
        "locked.docx": "encrypted",
        "locked.pdf": "encrypted",
        "partly.pdf, page 2": "scanned",
        "scan.pdf": "scanned",
        "q.csv, line 2": "'scan.pdf' was left out of the corpus",
    }
    for (place, cause), warning in zip(expected.items(), dataset.warnings, strict=True):
        assert cause in warning.partition(f"/{place}: ")[2]
    assert set(dataset.warnings) <= set(options.notes)
    assert [one.relevant for one in dataset.questions()] == [{}, {"Prices": 1}]


@pytest.mark.parametrize("column", ["source", "evidence", "quote", "出处", "原文"])
def test_one_column_mixes_quotes_and_files(docs, save, column):
    given = {
        "Handbook": ("Handbook",),
        "docs/Handbook.pdf, p. 2": ("Handbook",),
        "售后.pdf；faq.html": ("zh/售后", "faq"),
        WARRANTY: (WARRANTY,),
        "Prices.docx: Students pay half.": ("Prices", "Students pay half."),
        "周日不发货": ("周日不发货",),
        "“Students pay half.” (p. 4)": ("“Students pay half.”",),
        "Students pay half. [Prices.docx, p. 1]": ("Students pay half.",),
        "周日不发货（第3页）": ("周日不发货",),
        "N/A": (),
    }
    rows = [{"question": f"Q{at}", column: cell} for at, cell in enumerate(given)]
    dataset = read_dataset(save("q.xlsx", rows), ReadOptions(docs))

    assert [(*one.relevant, *one.quotes) for one in dataset.questions()] == list(given.values())
    assert dataset.warnings == []


def test_short_quotes_under_source_are_known_by_the_corpus(docs, save):
    dataset = read_dataset(
        save("q.csv", "question,source\nA,其他时间当天发货\nB,mention the colours\n"), ReadOptions(docs)
    )
    assert (dataset.info.quoted, dataset.warnings) == (2, [])


def test_a_source_that_is_no_evidence_stays_a_tag(save):
    [first, _] = read_dataset(save("q.csv", "question,source\nA,support desk\nB,synthetic\n")).questions()
    assert (first.tags, first.relevant, first.quotes) == ({"source": "support desk"}, {}, ())


@pytest.mark.parametrize("column", ["quote", "reference_contexts"])
def test_parquet_files_and_samples_keep_quotes(docs, save, tmp_path, column):
    sheet = save("q.csv", [{"question": "A", "source": "Handbook.pdf", column: RETURNS}, {"question": "B"}])
    whole = read_dataset(sheet, ReadOptions(docs))
    for at, dataset in enumerate([whole, read_dataset(sheet), draw_subset(whole, 2, 0, 0)]):
        write_dataset(dataset, tmp_path / f"out{at}")
        again = read_dataset(tmp_path / f"out{at}")
        assert (again.info.hash, again.info.quoted) == (dataset.info.hash, 1)
    assert [passage.id for passage in again.passages()] == ["Handbook", "zh/售后"]


def test_a_folder_and_a_sheet_run_with_no_conversion(cli, docs, save):
    rows = [
        {"问题": "How long does the warranty of a device last?", "答案": "two years", "出处": WARRANTY},
        {"问题": "耳机几天内可以退货？", "答案": "7天", "出处": RETURNS},
        {"问题": "What do students pay?", "答案": "half", "出处": "Prices.docx"},
        {"问题": "周日发货吗？", "答案": "不发货", "出处": "仓库周六不发货，其他时间当天发货。"},
    ]
    sheet = save("questions.xlsx", rows)
    checked = cli.run("dataset", "check", sheet, "--corpus", docs)
    result = cli.json("run", sheet, "--corpus", docs)

    assert "row 5: the quote" in checked.stderr
    assert "the closest text, in 'faq', is '仓库周日不发货， 其他时间当天发货。'" in checked.stderr
    assert "No problems" not in checked.stdout
    means = result["metric"]["retrieval_metrics"]
    assert (means["mrr"], means["evidence_recall"]) == (3 / 4, pytest.approx(2 / 3))
    [warranty, *_] = cli.run("export", result["task"]["id"]).stdout.splitlines()
    assert "Rule 0" not in warranty
