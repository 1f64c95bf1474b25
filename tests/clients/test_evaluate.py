import asyncio
import os
import signal
import sys
import threading
import time

import pyarrow
import pytest

import ragmeter
from ragmeter import Status
from ragmeter.backend import Backend
from tests.support.docs import code
from tests.systems.harness import Endpoint

ROWS = [{"question": f"Item {n}?", "answer": f"Part {n}", "relevant": [f"p{n}"]} for n in range(24)]
CORPUS = {f"p{n}": f"Item {n} is called part {n}." for n in range(24)}


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("RAGMETER_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("RAGMETER_DATA_DIR", "data")
    monkeypatch.chdir(tmp_path)


def right(question):
    n = int(question[5:-1])
    return {"result": f"Part {n}", "sources": [f"p{n}"]}


def half_right(question):
    return right(question) if int(question[5:-1]) % 2 else {"result": "<b>No idea</b>", "sources": ["other"]}


def test_results_compare_gate_and_render(tmp_path, monkeypatch):
    before, after = (ragmeter.evaluate(one, ROWS, name=one.__name__) for one in (right, half_right))
    monkeypatch.chdir(tmp_path / "data")

    assert isinstance(after, ragmeter.Evaluation)
    assert (after.task.backend, before.means["mrr"], after.means["mrr"]) == ("half_right()", 1, 0.5)
    assert after.to_arrow()["mrr"].to_pylist() == [0, 1] * 12
    assert ("24/24" in repr(after), "0.5000" in str(after)) == (True, True)
    assert "&lt;b&gt;No idea" in after._repr_html_()
    assert ragmeter.compare(before, after).verdict == "worse"
    assert ragmeter.compare(after.export("after.jsonl"), before).verdict == "better"
    assert before.gate({"mrr": 1}, baseline="after.jsonl", max_drops={"mrr": 0}).result == "passed"
    with pytest.raises(AssertionError, match=r"^Failed: mrr (?s:.*)Item 0\?"):
        after.gate({"mrr": 0.9, "exact_match": 0.5})
    with pytest.raises(AssertionError, match=r"^Failed: mrr (?s:.*)12 questions got worse"):
        after.gate(baseline=before, max_drops={"mrr": 0.1})
    assert after.rescore(["hit1"]).means == {"hit1": 0.5}


def test_every_form_of_a_dataset_is_the_same_dataset(tmp_path):
    (tmp_path / "sheet.csv").write_text(
        "Ask,answer,relevant\n" + "".join(f"Item {n}?,Part {n},p{n}\n" for n in range(24))
    )
    table = pyarrow.Table.from_pylist(ROWS)
    first = ragmeter.evaluate(right, "sheet.csv", columns={"question": "Ask"}, limit=2)
    for form in (iter(ROWS), table, table.to_pydict(), first.task.dataset_id):
        assert ragmeter.evaluate(right, form, limit=2).task.dataset_id == first.task.dataset_id


def test_a_url_a_name_and_the_built_in_backend(tmp_path):
    with Endpoint(lambda body: right(body["question"])) as endpoint:
        (tmp_path / "ragmeter.toml").write_text(f'[backends.shop]\nurl = "{endpoint.url}"')
        assert [ragmeter.evaluate(one, ROWS).means["mrr"] for one in (endpoint.url, "shop")] == [1, 1]
    result = ragmeter.evaluate("builtin", ROWS, corpus=CORPUS, top_k=1, metrics=["recall"])
    assert (result.params.top_k, result.means) == (1, {"recall": 1})


def test_recorded_outputs_in_a_store_that_keeps_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("RAGMETER_DATA_DIR", ":memory:")
    rows = [{"question": "Where?", "reference": "Oslo", "answer": answer} for answer in ("Oslo", "Rome")]
    result = ragmeter.score(rows, metrics=["exact_match"])
    assert [pair.metric.generation_metrics["exact_match"] for pair in result.pairs()] == [1, 0]
    assert list(tmp_path.iterdir()) == []


def test_a_failed_task_is_logged_passes_no_gate_and_resumes(caplog):
    broken = {"Item 3?"}

    def ask(question):
        assert question not in broken, "the index is gone"
        return right(question)

    result = ragmeter.evaluate(ask, ROWS[3:4])
    assert (result.task.status, "the index is gone" in caplog.text) == (Status.FAILED, True)
    with pytest.raises(AssertionError, match=r"^Cannot decide"):
        result.gate({"mrr": 0})
    broken.clear()
    assert result.resume().means["mrr"] == 1


async def test_async_systems_inside_a_running_loop():
    loops = []

    async def ask(question):
        loops.append(asyncio.get_running_loop())
        return right(question)

    results = [ragmeter.evaluate(ask, ROWS[:1]) for _ in range(2)] + [
        await ragmeter.evaluate_async(ask, ROWS[:1])
    ]
    assert [result.means["mrr"] for result in results] == [1, 1, 1]
    assert loops[0] is loops[1] is not asyncio.get_running_loop() is loops[2]


@pytest.mark.parametrize("how", ["signal", "cancel"])
def test_an_interruption_cleans_up(how):
    held, asked = {}, threading.Event()

    async def ask(question):
        asked.set()
        await asyncio.sleep(60)

    backend = Backend(ask, lambda passages: held.update(passages=passages), lambda: held.clear())

    async def cancelled():
        run = asyncio.ensure_future(ragmeter.evaluate_async(backend, ROWS, corpus=CORPUS))
        await asyncio.to_thread(asked.wait)
        run.cancel()
        await run

    if how == "signal":
        previous = signal.signal(signal.SIGUSR1, signal.default_int_handler)
        threading.Thread(target=lambda: asked.wait() and os.kill(os.getpid(), signal.SIGUSR1)).start()
        with pytest.raises(KeyboardInterrupt):
            ragmeter.evaluate(backend, ROWS, corpus=CORPUS)
        signal.signal(signal.SIGUSR1, previous)
    else:
        with pytest.raises(asyncio.CancelledError):
            asyncio.run(cancelled())
    assert (asked.is_set(), held) == (True, {})
    assert "service" not in [thread.name for thread in threading.enumerate()]


def test_latency_leaves_out_the_wait_for_an_engine_that_takes_turns():
    class Engine:
        def reset(self):
            self.remembered = []

        def chat(self, question, chat_history):
            self.remembered.append(question)
            time.sleep(0.02)
            return " ".join(self.remembered)

    pairs = ragmeter.evaluate(Engine(), ROWS[:16]).pairs()
    assert [pair.output.answer for pair in pairs] == [row["question"] for row in ROWS[:16]]
    # With the wait, they would add up to at least 20 + 40 + … + 320 ms.
    assert 320 <= sum(pair.output.latency_ms for pair in pairs) < 2700


@pytest.mark.parametrize(
    ("system", "dataset", "options", "error", "said"),
    [
        (3, ROWS, {}, TypeError, "must be a function"),
        (right, ROWS, {"topk": 3}, TypeError, "evaluate.. got an unexpected keyword argument 'topk'"),
        (right, 3, {}, TypeError, "a DataFrame or a list of dicts"),
        (right, {"question": ["a", "b"], "answer": ["c"]}, {}, ValueError, "differ in length"),
        (right, [{"question": object()}], {}, TypeError, "of type object"),
        (right, [{"prompt_text": "a"}], {}, ragmeter.InvalidArgumentError, "prompt_text"),
        (right, [], {}, ragmeter.InvalidArgumentError, "empty"),
        (right, "missing.csv", {}, FileNotFoundError, "missing.csv"),
        (
            "http://127.0.0.1:1",
            ROWS,
            {"preset": "difi"},
            ragmeter.InvalidArgumentError,
            "Choose from: openai",
        ),
    ],
)
def test_bad_input_names_its_cause(system, dataset, options, error, said):
    with pytest.raises(error, match=said):
        ragmeter.evaluate(system, dataset, **options)


def test_the_light_client_says_what_to_install(monkeypatch):
    for name in [name for name in sys.modules if name.startswith("evaluation_server")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setattr(sys, "path", [])
    for call in (ragmeter.evaluate, lambda: ragmeter.score([]), lambda: ragmeter.compare("a", "b")):
        with pytest.raises(ImportError, match="only the light client is installed"):
            call()


@pytest.mark.slow
def test_the_pytest_example_passes_and_fails_readably(cli):
    [example] = code("docs/python.md", "python", "In pytest")
    (cli.folder / "test_shop.py").write_text(example)
    (cli.folder / "test_worse.py").write_text(example.replace('"retrieved": ["warranty"]', '"retrieved": []'))
    printed = cli.run("-m", "pytest", "-q", program=sys.executable, status=1).stdout
    assert "1 failed, 1 passed" in printed
    assert "E       AssertionError: Failed: mrr" in printed
    assert ("How long is the warranty?" in printed, "results.py" in printed) == (True, False)


@pytest.mark.slow
def test_a_script_without_a_main_guard_runs_once_although_scoring_takes_processes(cli):
    (cli.folder / "script.py").write_text(
        "import subprocess, ragmeter\nprint('started')\n"
        "long = ' '.join(f'word{n}' for n in range(9000))\n"
        "ask = lambda question: subprocess.run(['echo', long], capture_output=True, text=True).stdout\n"
        "rows = [{'question': f'Why {n}?', 'answer': long} for n in range(4)]\n"
        "print(ragmeter.evaluate(ask, rows, metrics=['rougel'], progress=False).means)\n"
    )
    assert cli.run("script.py", program=sys.executable).stdout == "started\n{'rougel': 1.0}\n"


def test_history_and_later_options_pass_through():
    rows = [{"question": "And mine?", "answer": "Ann", "history": [{"role": "user", "content": "Ann"}]}]
    result = ragmeter.evaluate(lambda question, history: history[0]["content"], rows, repeats=2)
    assert (result.means["exact_match"], result.task.finished) == (1, 2)
