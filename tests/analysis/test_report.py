"""The report, opened as a file in headless Chromium."""

import time

import grpc
import pytest
from playwright.sync_api import sync_playwright

from evaluation_server.domain.dataset import Question
from evaluation_server.domain.pair import Context, Finding, Output, PairResult
from evaluation_server.reporting.html.questions import QuestionTable
from tests.analysis.recorded import row, score
from tests.judge.scripted import ScriptedJudge
from tests.support.backend import failing
from tests.support.model_server import model_server  # noqa: F401
from tests.support.service import start_numbered

pytestmark = pytest.mark.slow

NASTY = (
    "</script><!--<script>document.title='run'</script><img src=x onerror=alert(1)>\"'&amp;{{ 7*7 }}\u2028"
)


@pytest.fixture(scope="module")
def browser(program):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program("chromium"), args=["--disable-gpu", "--disable-quic"]
        )


@pytest.fixture
def open_report(browser, command, tmp_path):
    """Fails the test if the page logs, throws, breaks its policy or asks for anything."""
    path, events, context = tmp_path / "report.html", [], browser.new_context(offline=True)

    def open_page(*task_ids):
        command.run("report", *task_ids, "-o", path)
        page = context.new_page()
        for event in ("console", "pageerror", "dialog", "request"):
            page.on(event, lambda detail: events.append(getattr(detail, "url", detail)))
        started = time.monotonic()
        page.goto(path.as_uri())
        page.seconds_to_load = time.monotonic() - started
        return page

    yield open_page
    context.close()
    assert events == [path.as_uri()]


def listed(page):
    return page.locator(".question td:first-child small").all_inner_texts()


def test_the_verdict_comes_first_and_leads_to_the_questions_behind_it(open_report, planted_ids):
    page = open_report(*planted_ids)

    assert page.inner_text("h1") == "Mixed: a clear loss on language=zh"
    assert page.locator("tr.bad:visible", has_text="language=zh").locator("svg circle").count() == 2
    page.click("text=Questions that got worse")
    assert listed(page) == [f"zh-{number}" for number in range(30)]
    page.click(".question")
    old, new = page.locator(".sides > div").all()
    assert "".join(old.locator("mark").all_inner_texts()) == "包裹星期一送到"
    assert (old.locator("li.good").inner_text().strip(), new.locator("mark, li.good").count()) == (
        "gold-0 ✓ relevant",
        0,
    )
    assert "not found by search" in new.inner_text()

    page.select_option("#outcome", "")
    page.fill("#search", "ＰＡＲＣＥＬ 159")
    assert listed(page) == ["en-159"]
    page.fill("#search", "")
    for first in ("zh-0", "en-0"):
        page.click("#table th >> text=Δ ndcg10")
        assert listed(page)[0] == first
    page.click("#more")
    assert len(listed(page)) == 100

    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize("tasks", [1, 3])
def test_users_text_stays_text(open_report, service, tasks):
    def rows(rank):
        made = [row(n, rank, tags={NASTY: str(n % 2)}, answer=NASTY) for n in range(4)]
        made[0]["question"] |= {"id": NASTY, "text": NASTY, "references": [NASTY]}
        made[0]["output"] |= {"retrieved": [NASTY], "contexts": [{"text": NASTY}]}
        return made

    page = open_report(*(score(service, rows(rank), name=NASTY) for rank in range(1, tasks + 1)))
    page.fill("#search", "document.title")
    page.click(".question:has-text('onerror')")

    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)
    assert NASTY.strip() in page.title()
    assert page.locator(".answer").first.text_content() == NASTY.strip()
    assert page.locator("summary").first.text_content() == f"{NASTY} {NASTY}"
    assert page.locator("#slice option").nth(1).text_content() == f"{NASTY}=0"


def test_a_judge_leads_and_its_findings_show_under_the_question(open_report, start_service, model_server):  # noqa: F811
    rubric = '[judge.rubrics.tone_2]\ncriteria = "Kind"\ninputs = ["answer"]\nlevels = ["a","b","c","d","e"]'
    client = start_service(ScriptedJudge(model_server).toml() + rubric)
    metrics = ["default", "correctness", "faithfulness", "tone_2"]
    ids = [
        score(client, [row(0, right=right, contexts=[{"text": "x"}])], metrics=metrics)
        for right in (True, False)
    ]

    [found] = client.compare(*ids)
    page = open_report(*ids, "--server", client.address)
    page.click(".question")

    assert found.lead_metrics == ("ndcg10", "correctness", "faithfulness", "tone_2")
    assert list(client.compare(*ids, metrics=["Tone-2"])[0].metrics) == ["tone_2"]
    assert "faithfulness 0 no idea\nBecause." in page.locator("li.bad").all_inner_texts()


def test_the_tables_data_has_each_passages_text_and_the_judges_findings():
    contexts = (Context("first", ("a",)), Context("stray"), Context("again", ("a",)))
    output = Output("<think>hm</think>yes", ("a", "?unmatched-2", "a"), ("a", "gold"), contexts)
    table = QuestionTable([], 1)
    table.add(
        0, PairResult(0, Question("q", relevant={"gold": 1}), output, verdicts=(Finding("m", 0, "c", "r"),))
    )

    data = table.as_data()
    [result] = data["questions"][0]["results"]

    assert [(name, data["texts"][text]) for name, text in result["passages"]] == [
        ("a", "first"),
        ("", "stray"),
    ]
    assert (result["answer"], result["searchRanks"], result["verdicts"]) == (
        "yes",
        [("gold", 2)],
        [("m", 0, "c", "r")],
    )


def test_it_stays_usable_at_ten_thousand_pairs(open_report, service):
    def rows(step):
        contexts = [{"text": f"Passage {n} says little. " * 20} for n in range(8)]
        return [row(n, n * step % 8 + 1, "zh" if n % 3 else "en", contexts=contexts) for n in range(10_000)]

    page = open_report(score(service, rows(1)), score(service, rows(3)))
    started = time.monotonic()
    page.click("#table th >> text=Question")
    page.fill("#search", "9999")
    page.click(".question")
    seconds = time.monotonic() - started

    print(f"loaded in {page.seconds_to_load:.1f} s; sorted, searched and opened in {seconds:.1f} s")
    assert (listed(page), page.locator(".sides li").count()) == (["en-9999"], 16)
    assert max(page.seconds_to_load, seconds) < 10


def test_a_task_without_one_reply_still_has_a_report(open_report, client, backend):
    good = start_numbered(client, 8).wait().task.id
    backend.before["KnowledgeQA"] = failing(grpc.StatusCode.INVALID_ARGUMENT, message="no model loaded")
    bad = start_numbered(client, 8).wait().task.id

    page = open_report(good, bad, "--server", client.address)
    page.click(".question")

    assert page.inner_text("h1") == "Worse"
    assert "no model loaded" in page.inner_text(".details")


def test_the_filter_by_stage_agrees_with_the_table_and_a_slip_has_words_of_its_own(open_report, service):
    page = open_report(*(score(service, [row(n, rank) for n in range(8)]) for rank in (1, 2)))

    page.select_option("#stage", "ranked_low")
    assert listed(page) == []
    page.select_option("#stage", "ok")
    page.select_option("#slip", "ranked_low")
    assert len(listed(page)) == 8
    assert "a passage slid down the list" in page.inner_text(".question")
    assert "Median characters in an answer: 28" in page.inner_text(".verdict")
