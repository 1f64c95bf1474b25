"""The results page in Chromium. Most tests run twice: on a report's file, and on the server."""

import random
import re

import grpc
import pytest
from playwright.sync_api import expect

from evaluation_server.datasets import read_sample
from tests.analysis.recorded import planted, row, score
from tests.browser.pages import NASTY, PHONE, listed, open_question, opened, search
from tests.judge.scripted import ScriptedJudge
from tests.support.backend import failing
from tests.support.model_server import model_server  # noqa: F401
from tests.support.service import start_numbered

pytestmark = pytest.mark.slow

LONG_NAME = "chunk_size=60,embedding=text-embedding-3-large,reranker=bge-reranker-v2-m3"


@pytest.fixture(scope="session")
def sample(site):
    """The sample as it is, with one passage for each question, and in small chunks."""
    settings = {"base": {}, "top-k 1": {"top_k": 1}, LONG_NAME: {"chunk_size": 60}}
    return [site.client.start(name=name, params=params).wait().task.id for name, params in settings.items()]


@pytest.fixture(scope="session")
def planted_pair(site):
    return [score(site.client, rows, name=name) for name, rows in zip(("old", "new"), planted(), strict=True)]


@pytest.fixture
def open_file(tabs, tmp_path):
    def open_report(client, *task_ids):
        (path := tmp_path / "report.html").write_text(client.report(*task_ids), "utf-8")
        return tabs.open(path.as_uri())

    return open_report


def test_the_verdict_comes_first_and_leads_to_the_questions_behind_it(show, planted_pair):
    page = show(*planted_pair)

    assert page.inner_text("main h1") == "Mixed: a clear loss on language=zh"
    assert page.locator("tr.bad:visible", has_text="language=zh").locator("svg circle").count() == 2
    assert "Median characters in an answer: " in page.inner_text(".verdict")
    page.click("text=Questions that got worse")
    assert listed(page) == [f"zh-{number}" for number in range(30)]
    page.click(".question")
    old, new = opened(page, "zh-0").locator(".side").all()
    assert "".join(old.locator("mark").all_inner_texts()) == "包裹星期一送到"
    expect(old.locator(".chunk.good")).to_contain_text(re.compile("gold-0.*evidence"))
    assert new.locator("mark, .chunk.good").count() == 0
    assert "not found by search" in new.inner_text()

    page.keyboard.press("Escape")
    page.select_option("[name=outcome]", "")
    search(page, "ＰＡＲＣＥＬ 159")
    assert listed(page) == ["en-159"]
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light


def test_the_address_holds_the_question_and_the_filters_and_the_history_walks_them(show, sample, tabs):
    page = show(*sample)
    everything = listed(page)
    page.select_option("[name=candidate]", "1")
    page.select_option("[name=outcome]", "worse")
    page.select_option("[name=slice]", "language=en")
    worse = listed(page)
    page.click(".question >> nth=1")
    shown = opened(page, worse[1]).inner_text()

    def controls(one):
        return [one.input_value(f"[name={name}]") for name in ("candidate", "outcome", "slice")]

    page.reload()
    for one in (page, tabs.open(page.url)):
        assert (opened(one, worse[1]).inner_text(), listed(one)) == (shown, worse)
        assert controls(one) == ["1", "worse", "language=en"]
    assert LONG_NAME in shown

    page.go_back()
    expect(page.locator("dialog")).to_be_hidden()
    assert listed(page) == worse
    page.go_forward()
    opened(page, worse[1])
    page.keyboard.press("j")
    opened(page, worse[2])
    page.keyboard.press("Escape")
    expect(page.locator(f"[data-id='{worse[2]}']")).to_be_focused()
    assert "question=" not in page.url
    page.evaluate("history.go(-5)")
    expect(page.locator("[name=candidate]")).to_have_value("")
    assert (controls(page), listed(page)) == (["", "", ""], everything)


def test_a_question_shows_the_missed_passage_and_every_chunk(show, site, sample):
    page = show(sample[0], sample[2])
    results = {pair.question.id: pair for pair in site.client.handle(sample[2]).pairs(include_contexts=True)}

    missed = open_question(page, "en-12").locator(".side").last.locator(".missed .text")
    wanted = results["en-12"].question.relevant
    assert missed.all_text_contents() == [one.text for one in read_sample().passages() if one.id in wanted]
    assert missed.locator("mark").count()

    def of_evidence(pair):
        return [
            one.text for one in pair.output.contexts if set(one.passage_ids) & set(pair.question.relevant)
        ]

    pair = max(results.values(), key=lambda one: len(of_evidence(one)))
    assert len(of_evidence(pair)) > 2
    side = open_question(page, pair.question.id).locator(".side").last
    assert side.locator(".chunk:not(.missed) .text").all_text_contents() == [
        one.text for one in pair.output.contexts
    ]
    assert side.locator(".chunk.good .text").all_text_contents() == of_evidence(pair)


def test_each_count_of_the_stage_table_leads_to_as_many_questions(show, sample):
    page = show(*sample)
    cells = page.locator("#stages td a").all()

    assert len(cells) > 8
    for cell in cells:
        cell.click()
        assert len(listed(page)) == int(cell.inner_text())
    page.click("#stages th >> text=answered badly")
    listed(page)
    assert page.input_value("[name=stage]") == "answered_badly"


def test_sorting_pages_and_clearing(show, planted_pair):
    page = show(*planted_pair)
    worst_first = listed(page)
    heading = page.locator("[data-order='change:ndcg10']")

    for first in ("zh-0", "en-0"):
        heading.click()
        assert listed(page)[0] == first
    heading.click()
    assert listed(page) == worst_first
    page.click("[data-order=question]")
    assert listed(page) != worst_first
    page.click("#clear")
    assert (listed(page), page.locator("[aria-sort]").count()) == (worst_first, 0)

    page.click(".pager >> text=Next")
    second_page = listed(page)
    assert len({*second_page, *worst_first}) == 100
    page.keyboard.press("j")
    opened(page, second_page[0])
    page.keyboard.press("k")
    expect(opened(page, worst_first[-1]).locator(".bar")).to_contain_text("50 of 200")


def test_print_says_what_it_shows_and_a_phone_keeps_the_counts_in_view(show, sample):
    page = show(*sample, **PHONE)
    names = ["base", "top-k 1", LONG_NAME]

    headings = page.locator("main h2").all_inner_texts()
    assert len(set(headings)) == len(headings)
    assert [one for one in headings if LONG_NAME in one] == [
        f"{start} with {LONG_NAME}" for start in ("What changed", "Where it changed", "How scores are spread")
    ]
    assert page.locator("#stages tbody tr").first.locator(".phone").all_inner_texts() == names
    listed(page)
    rights = page.locator("main td:visible").evaluate_all(
        "(all) => all.map((one) => one.getBoundingClientRect().right)"
    )
    assert max(*rights, page.evaluate("document.documentElement.scrollWidth")) <= 360

    page.set_viewport_size({"width": 720, "height": 1000})
    page.select_option("[name=candidate]", "1")
    listed(page)
    page.emulate_media(media="print")
    printed = page.inner_text("#questions")
    assert f"{LONG_NAME} against base" in printed
    assert "60 questions · worst first · only 1 to 50 are shown" in printed
    assert page.locator(".changes").first.locator("tbody tr:visible >> text=/ to /").count() >= 15
    assert page.locator(".key:visible").all_inner_texts() == ["base", "top-k 1", "base", LONG_NAME]
    assert page.locator("#stages thead th").all_inner_texts() == ["Stage", *names]
    page.emulate_media(media="screen")
    page.select_option("[name=outcome]", "worse")
    page.emulate_media(media="print")
    expect(page.locator(".printed")).to_have_text("Filters: Got worse")
    expect(page.locator(".printed")).to_be_visible()


@pytest.mark.parametrize("tasks", [1, 3])
def test_users_text_stays_text(show, site, tasks):
    def rows(rank):
        made = [row(n, rank, tags={NASTY: str(n % 2)}, answer=NASTY) for n in range(4)]
        history = [{"role": "user", "content": NASTY}]
        made[0]["question"] |= {"id": NASTY, "text": NASTY, "references": [NASTY], "history": history}
        made[0]["output"] |= {"retrieved": [NASTY], "contexts": [{"text": NASTY}]}
        return made

    labels = {"name": NASTY, "tags": [NASTY], "commit": NASTY}
    page = show(*(score(site.client, rows(rank), **labels) for rank in range(1, tasks + 1)))
    search(page, "document.title")
    page.click(".question:has-text('onerror')")
    detail = opened(page, NASTY)

    assert page.locator("img, main script").count() == 0
    assert NASTY in page.title()
    for part in (".answer", ".text", ".turn bdi", ".truth .prose", "h2"):
        assert detail.locator(part).first.text_content() == NASTY
    assert page.locator("[name=slice] option").nth(1).text_content() == f"{NASTY}=0"


def test_repeats_turns_refusals_quotes_and_a_changed_test_set_all_show(show, site):
    def rows(is_new):
        questions = [
            {"id": "first", "text": "Who built it?", "references": ["Penhale"], "conversation": "a"},
            {"id": "later", "text": "And when?", "references": ["In 1871"], "conversation": "a"},
            {"id": "next", "text": "And why?", "references": ["For ships"], "conversation": "a"},
            {"id": "future", "text": "Who will own it in 2090?", "answerable": False},
            *[{"id": "added", "text": "How tall is it?", "references": ["Tall"]}] * is_new,
        ]
        questions[1]["quotes"] = [
            "The lighthouse was finished in 1871",
            "Its lamp was first lit in the spring",
        ]
        contexts = [
            {"text": "Gulls nest here."},
            {"text": "Long ago. The lighthouse was\nfinished in 1871. So."},
        ]
        for question in questions:
            for repeat in range(3):
                answer = question.get("references", ["Smith"])[0]
                if is_new and (question["id"], repeat) == ("later", 1):
                    answer = "I don't know."
                yield {
                    "question": question,
                    "repeat": repeat,
                    "output": {"answer": answer, "contexts": contexts},
                }

    ids = [score(site.client, list(rows(new)), tags=["nightly"], commit="0123456789abcdef") for new in (0, 1)]
    page = show(*ids)

    text = page.inner_text("#figures")
    for part in ("The test sets differ: 1 added.", "Answers that are refusals", "nightly", "0123456789"):
        assert part in text
    assert page.locator("[name=slice] option").all_inner_texts()[1:] == ["turn=first", "turn=later"]
    page.click("#stages tr:has-text('answered the unanswerable') td:last-child a")
    assert (listed(page), "3 repeats at this stage" in page.inner_text("#count")) == (["future"], True)
    page.click("#stages tr:has-text('between repeats') td:last-child a")
    assert listed(page) == ["later"]
    page.click(".question")
    detail = opened(page, "later")
    side = detail.locator(".side").last
    assert detail.locator(".turn bdi").all_inner_texts() == ["Who built it?", "Penhale"]
    assert side.locator(".repeat").all_inner_texts() == [
        "ok · 1",
        "declined with the evidence in hand · 2",
        "ok · 3",
    ]
    assert side.locator(".answer").inner_text() == "I don't know."
    assert side.locator(".missed").all_inner_texts() == ["Its lamp was first lit in the spring"]
    assert side.locator(".chunk.good mark").all_text_contents() == ["The lighthouse was\nfinished in 1871"]
    side.locator(".repeat").first.click()
    assert side.locator(".answer").inner_text() == "In 1871"


def test_a_file_of_many_blocks_filters_and_sorts_as_the_server_does(open_file, site):
    rng = random.Random(20)

    def rows(first):
        return [
            row(
                n,
                rng.choice([1, 2, 5, None]),
                "zh" if n % 3 else "en",
                rng.random() < 0.6,
                contexts=[{"text": f"Text {n}."}],
            )
            for n in range(first, first + 1100)
        ]

    ids = [score(site.client, rows(first), metrics=["mrr", "answer_match"]) for first in (0, 30, 60)]
    page = open_file(site.client, *ids)
    choices = {
        "candidate": [1],
        "search": ["parcel 1", "不知道", "MONDAY no"],
        "outcome": ["worse", "better", "changed", "failed"],
        "stage": ["ok", "ranked_low"],
        "baseline_stage": ["ok", "answered_badly"],
        "slip": ["ranked_low"],
        "slice": ["language=zh"],
        "order_by": ["position", "question", "stage", "mrr", "change:mrr"],
        "descending": [True],
    }
    for _ in range(40):
        query = {name: rng.choice(choices[name]) for name in rng.sample(list(choices), 3)}
        page.evaluate("(query) => { location.hash = `?${new URLSearchParams(query)}` }", query)
        assert listed(page) == [one.id for one in site.client.questions(*ids, **query)][:50], query
    detail = open_question(page, "zh-1129")
    assert (detail.locator(".text").all_inner_texts(), "no result" in detail.inner_text()) == (
        ["Text 1129."],
        True,
    )


def test_the_pages_speak_chinese_to_a_browser_that_does(show, planted_pair):
    page = show(*planted_pair, locale="zh-CN")

    assert page.inner_text("main h1") == "有好有坏：language=zh 明显下降"
    assert "排序质量（前 10 名）" in page.inner_text(".cards")
    page.click("header >> text=English")
    expect(page.locator(".cards")).to_contain_text("Ranking quality, top 10")


def test_a_judge_leads_and_its_findings_show_under_the_question(open_file, start_service, model_server):  # noqa: F811
    rubric = '[judge.rubrics.tone_2]\ncriteria = "Kind"\ninputs = ["answer"]\nlevels = ["a","b","c","d","e"]'
    client = start_service(ScriptedJudge(model_server).toml() + rubric)
    metrics = ["default", "correctness", "faithfulness", "tone_2"]
    ids = [
        score(client, [row(0, right=right, contexts=[{"text": "x"}])], metrics=metrics)
        for right in (True, False)
    ]

    [found] = client.compare(*ids)
    findings = open_question(open_file(client, *ids), "en-0").locator("li.bad").all_inner_texts()

    assert found.lead_metrics == ("ndcg10", "correctness", "faithfulness", "tone_2")
    assert list(client.compare(*ids, metrics=["Tone-2"])[0].metrics) == ["tone_2"]
    assert "Answer is supported by the retrieved text 0 no idea\nBecause." in findings


def test_a_task_without_one_reply_still_has_a_report(open_file, client, backend):
    good = start_numbered(client, 8).wait().task.id
    backend.before["KnowledgeQA"] = failing(grpc.StatusCode.INVALID_ARGUMENT, message="no model loaded")
    bad = start_numbered(client, 8).wait().task.id

    for ids, title in (([good, bad], "Worse"), ([bad], "0 of 8 questions passed every stage")):
        page = open_file(client, *ids)
        assert page.inner_text("main h1") == title
        assert "no model loaded" in open_question(page, "q0").inner_text()


def test_a_slip_has_words_of_its_own(open_file, site):
    page = open_file(site.client, *(score(site.client, [row(n, rank) for n in range(8)]) for rank in (1, 2)))

    page.select_option("[name=stage]", "ranked_low")
    assert listed(page) == []
    page.select_option("[name=stage]", "ok")
    page.select_option("[name=slip]", "ranked_low")
    assert len(listed(page)) == 8
    assert "a passage slid down the list" in page.inner_text(".question")
