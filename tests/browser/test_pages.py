"""What only a server's pages do: follow runs, review them, and keep tenants apart."""

import re
import signal

import pytest
from playwright.sync_api import expect

from tests.analysis.recorded import row, score
from tests.browser.pages import NASTY, PHONE, Site, listed, open_question, opened, search
from tests.support.service import start_numbered

pytestmark = pytest.mark.slow


def press(page, key, question_id):
    """Presses a key that corrects the open question, and waits until that is saved and shown."""
    before = opened(page, question_id).locator("#asked").element_handle()
    page.keyboard.press(key)
    before.wait_for_element_state("hidden")


def test_from_a_live_run_through_corrections_and_a_restart_to_the_changed_score(cli, backend, tabs):
    cli.configure(backend.toml())
    site = Site(cli)
    page = tabs.open(site.url, ready="text=There are no runs yet")
    release = backend.hold_questions(allowed=5)
    task = start_numbered(site.client, 12, name="nightly")

    expect(page.locator(".run")).to_contain_text(re.compile("running.*5 / 12"))
    page.click(".run >> text=Cancel")
    expect(page.locator(".run .state")).to_have_text("cancelled")
    page.click(".run >> text=Resume")
    expect(page.locator(".run .state")).to_have_text("running")
    page.click("text=nightly")
    expect(page.locator("main h1")).to_have_text("5 results so far")
    release.set()
    expect(page.locator("main h1")).to_have_text("9 of 12 questions passed every stage")
    before = task.wait()

    page.click("#stages th >> text=ranked low")
    assert listed(page) == ["q3", "q7", "q11"]
    page.keyboard.press("j")
    press(page, "1", "q3")
    press(page, "a", "q3")
    page.keyboard.press("j")
    press(page, "u", "q7")
    press(page, "z", "q7")
    page.keyboard.press("e")
    page.keyboard.type("junk, as a key")
    press(page, "Enter", "q7")
    page.keyboard.press("j")
    press(page, "u", "q11")
    page.keyboard.press("Escape")
    saved = {one.question.id: one.question for one in task.corrections()}
    assert (saved["q3"].references, saved["q3"].relevant) == (
        ("item 3 is fine", "item 3 is not so good"),
        {"p0": 1, "p3": 1},
    )
    assert (saved["q7"].references, saved["q7"].answerable, saved["q11"].answerable) == (
        ("junk, as a key",),
        None,
        False,
    )

    site.server.send(signal.SIGTERM).finish()
    page.keyboard.press("j")
    expect(page.locator("dialog [role=alert]")).to_have_text("The server cannot be reached.")
    site.start()
    page.keyboard.press("Escape")
    page.reload()
    expect(page.locator(".corrections")).to_contain_text("3 questions corrected and saved")
    expect(page.locator(".question >> text=corrected")).to_have_count(3)
    page.click("#apply")
    expect(page.locator(".about")).to_contain_text("version 2")

    after = site.client.handle("latest").wait()
    old, new = (one.metric.retrieval_metrics["ndcg10"] for one in (before, after))
    assert (new > old, site.client.handle(task.id).result()) == (True, before)
    expect(page.locator(".rescored")).to_contain_text(f"{old:.3f} → {new:.3f}")
    expect(page.locator("#stages")).to_contain_text("answered the unanswerable")
    with page.expect_download() as download:
        page.click(".about >> text=xlsx")
    download.value.save_as(sheet := cli.folder / download.value.suggested_filename)
    again = site.client.handle(task.id).rescore(dataset_id=site.client.upload_file(sheet).id).wait()
    assert again.metric == after.metric
    page.click(".rescored a")
    expect(page.locator(".corrections")).to_contain_text(
        "A newer version of the dataset has 3 corrected questions"
    )


def test_a_comparison_of_recorded_outputs_is_reviewed_with_a_selected_quote(site, tabs):
    def rows(order):
        texts = ["Gulls nest on the cliff all summer.", "Long ago. The lighthouse was finished in 1871. So."]
        output = {"answer": "In 1871", "contexts": [{"text": text} for text in texts[::order]]}
        return [
            {
                "question": {"id": "q", "text": "When was it finished?", "references": ["1871"]},
                "output": output,
            }
        ]

    page = tabs.open(site.results(*(score(site.client, rows(order)) for order in (-1, 1))))
    text = open_question(page, "q").locator(".side").last.locator(".text").last
    text.evaluate(
        "(p) => getSelection().setBaseAndExtent(p.firstChild.firstChild, 10, p.querySelector('mark'), 1)"
    )
    press(page, "2", "q")
    assert page.locator(".quote").all_inner_texts() == ["The lighthouse was finished in 1871"]
    page.keyboard.press("n")
    page.keyboard.press("Enter")
    expect(page.locator("dialog [role=alert]")).to_contain_text("not saved. A reference is empty")
    page.keyboard.press("Escape")
    page.click("dialog >> text=Close")
    page.click("#apply")

    expect(page.locator(".cards")).to_contain_text("ndcg10 1.000 → 0.631")
    assert open_question(page, "q").locator(".chunk.good .rank").all_inner_texts() == ["1", "2"]


def test_runs_are_filtered_drawn_as_a_trend_and_picked_to_compare(site, tabs):
    def run(rank, name, tag):
        return score(
            site.client, [row(n, rank) for n in range(500, 509)], name=name, tags=[tag], commit=NASTY
        )

    ids = [run(4, "monday", "weekly"), run(2, NASTY, NASTY), run(1, "friday", "weekly")]
    page = tabs.open(site.url, ready=".run", **PHONE)

    def names():
        return page.locator(".run td:nth-child(2) > a:first-child")

    heights = (
        page.locator("#trend svg")
        .first.locator("circle")
        .evaluate_all("(all) => all.map((one) => one.getBBox().y)")
    )
    assert (len(heights), heights) == (3, sorted(set(heights), reverse=True))
    assert page.locator("#trend svg").first.locator(".join").count() == 2
    assert (page.locator("img").count(), page.evaluate("document.documentElement.scrollWidth")) == (0, 360)
    page.select_option("[name=tag]", NASTY)
    expect(names()).to_have_text([NASTY])
    page.go_back()
    page.select_option("[name=tag]", "weekly")
    expect(names()).to_have_text(["friday", "monday"])
    search(page, "MON")
    page.reload()
    expect(names()).to_have_text(["monday"])
    search(page, "")
    for task_id in (ids[2], ids[0]):
        page.check(f"[data-id={task_id}] input")
    page.click("#compare")

    expect(page.locator(".versus")).to_contain_text("friday against monday")
    assert (page.url, page.inner_text("main h1")) == (site.results(ids[0], ids[2]), "Better")
    page.goto(site.results("friday"))
    page.wait_for_url(site.results(ids[2]))


def test_one_tenants_link_shows_another_nothing(cli, tabs):
    owner, other = (cli.run("keys", "create", tenant).stdout.strip() for tenant in ("owner", "other"))
    site = Site(cli, api_key=owner)
    task_id = score(site.client, [row(7)], name="secret plan")
    page = tabs.open(f"{site.results(task_id)}?question=en-7", ready="#key")

    def use(key):
        page.fill("#key", key)
        page.keyboard.press("Enter")

    use("not-a-key")
    expect(page.locator("[role=alert]")).to_have_text("The server does not accept this key.")
    use(owner)
    assert "When does parcel 7 arrive?" in opened(page, "en-7").inner_text()
    assert owner not in page.url
    page.keyboard.press("Escape")
    page.click("text=Forget the key")
    use(other)
    expect(page.locator("main")).to_have_text(f"There is no task '{task_id}'.")
    assert "secret" not in page.content()
    page.click("header >> text=Runs")
    expect(page.locator("main")).to_contain_text("There are no runs yet")
