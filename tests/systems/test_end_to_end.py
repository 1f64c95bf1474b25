import json
import math
import re
import signal
import time
from collections import Counter, defaultdict

import pytest

from tests.support.model_server import CHAT, Reply
from tests.support.processes import eventually
from tests.support.weknora_workspace import streamed
from tests.systems.harness import Endpoint


def write_dataset(cli, size=4, passage_id="p{}".format):
    ids = [passage_id(n) for n in range(size)]
    questions = [
        {"id": n, "question": f"item{n}", "answer": f"fine{n}", "relevant": [ids[n]]} for n in range(size)
    ]
    passages = [{"id": ids[n], "text": f"The state of item{n} is fine{n}."} for n in range(size)]
    for name, rows in (("questions", questions), ("corpus", passages)):
        (cli.folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return "questions.jsonl", "--corpus", "corpus.jsonl"


def right_reply(body):
    number = body["question"].removeprefix("item")
    return {"answer": f"fine{number}", "retrieved": [f"p{number}"]}


def test_rate_limits_and_server_errors_are_retried(cli):
    times = defaultdict(list)

    def answer(body):
        times[body["question"]].append(time.monotonic())
        failures = [Reply({}, 429, {"Retry-After": "1"}), Reply(b"Bad Gateway", 502), Reply(hang_up=True)]
        return [*failures, right_reply(body)][len(times[body["question"]]) - 1]

    with Endpoint(answer) as endpoint:
        result = cli.json("run", *write_dataset(cli), "--url", endpoint.url)
    assert (result["metric"]["retrieval_metrics"]["mrr"], result["scored"]["mrr"]) == (1, 4)
    assert [len(tries) for tries in times.values()] == [4] * 4
    assert min(tries[1] - tries[0] for tries in times.values()) >= 1


def test_leaving_a_field_out_cannot_raise_a_mean(cli):
    partial = {"item0": {"answer": "fine0"}, "item1": {"answer": None, "retrieved": None}}
    with Endpoint(lambda body: partial.get(body["question"]) or right_reply(body)) as endpoint:
        result = cli.json("run", *write_dataset(cli), "--url", endpoint.url, "--concurrency", 1)
    assert (result["metric"]["retrieval_metrics"]["mrr"], result["scored"]["mrr"]) == (0.5, 4)
    assert result["metric"]["generation_metrics"]["exact_match"] == 0.75


def test_bare_ids_of_any_form_and_an_omitted_search_list(cli):
    def answer(body):
        found = [body["question"].replace("item", "文档 ")]
        return {"answer": ""} if body["question"] == "item0" else {"search": found, "retrieved": found}

    with Endpoint(answer) as endpoint:
        result = cli.json("run", *write_dataset(cli, 4, "文档 {}".format), "--url", endpoint.url, "-m", "mrr")
    assert result["metric"]["retrieval_metrics"] == result["metric"]["search_metrics"] == {"mrr": 0.75}


def test_an_unknown_shape_is_an_error_and_no_secret_is_stored(cli):
    with Endpoint(lambda body: {"output": "fine", "docs": []}) as endpoint:
        run = cli.run(
            "run", *write_dataset(cli), "--url", endpoint.url + "?key=sk-secret", "--json", status=1
        )
    assert "keys output, docs" in run.json()["task"]["error"]
    assert run.json()["scored"] == {}
    stored = b"".join(path.read_bytes() for path in cli.data_dir.rglob("*") if path.is_file())
    assert b"sk-secret" not in stored + run.output + run.stderr.encode()


def test_a_bare_function_that_prints_leaves_json_whole(cli):
    source = (
        "from ragmeter.backend import TryAgain\nprint('loading')\nseen = set()\n"
        "def ask(question, knowledge_base_id):\n"
        "    print('asked')\n"
        "    if question not in seen:\n"
        "        seen.add(question)\n"
        "        raise TryAgain()\n"
        "    return question.replace('item', knowledge_base_id)\n"
    )
    (cli.folder / "rag.py").write_text(source)
    run = cli.run("run", *write_dataset(cli), "--backend", "rag:ask", "--knowledge-base", "fine", "--json")
    assert run.json()["metric"]["generation_metrics"]["exact_match"] == 1
    assert "mrr" not in run.json()["scored"]
    assert run.stderr.count("asked") == 8


class Pieces:
    """Ranks 200-character pieces of the passages by the rare words or character pairs that they share."""

    def __init__(self, passages):
        self.pieces = [
            (passage["id"], passage["text"][start : start + 200])
            for passage in passages
            for start in range(0, len(passage["text"]), 200)
        ]
        self._postings = defaultdict(list)
        for at, (_, text) in enumerate(self.pieces):
            for term in self._terms(text):
                self._postings[term].append(at)

    def search(self, question):
        scores = Counter()
        for term in self._terms(question):
            for at in (found := self._postings.get(term, ())):
                scores[at] += math.log(len(self.pieces) / len(found))
        return [self.pieces[at] for at, _ in scores.most_common(10)]

    @staticmethod
    def _terms(text):
        return sorted({*re.findall(r"[a-z0-9]+", text.lower()), *re.findall(r"(?=([一-鿿]{2}))", text)})


@pytest.mark.slow
@pytest.mark.parametrize("language", ["en", "zh"])
def test_text_alone_scores_as_ids_do(cli, shared_data, language):
    from evaluation_server.datasets import read_dataset

    path = shared_data / "xquad" / f"xquad.{language}.json"
    index = Pieces({"id": passage.id, "text": passage.text} for passage in read_dataset(path).passages())
    scores = {}
    for field, at in (("id", 0), ("text", 1)):

        def answer(body, field=field, at=at):
            return {"retrieved": [{field: piece[at]} for piece in index.search(body["question"])]}

        with Endpoint(answer) as endpoint:
            result = cli.json("run", path, "--url", endpoint.url, "-m", "ndcg10")
        assert result["scored"] == {"ndcg10": 1190}
        scores[field] = result["metric"]["retrieval_metrics"]["ndcg10"]
    print(scores)
    assert scores["id"] > 0.85
    assert scores["text"] == pytest.approx(scores["id"], abs=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_weknora_run_resumes_and_leaves_nothing(cli, weknora, interruption):
    cli.configure(f'[backends.wk]\nkind = "weknora"\nurl = "{weknora.url}"\napi_key = "{weknora.key}"')
    weknora.models.script(CHAT, streamed("fine0"), Reply({}, delay=60))
    run = cli.spawn("run", *write_dataset(cli), "--concurrency", 1)
    eventually(lambda: len(weknora.models.bodies(CHAT)) == 2)
    run.send(interruption).popen.wait(60)
    if interruption == signal.SIGINT:
        assert weknora.contents() == []
    else:
        assert any(name.startswith("ragmeter-temporary") for name in weknora.contents())
    result = cli.json("resume", cli.json("list")["evaluations"][0]["task"]["id"])
    assert (result["metric"]["retrieval_metrics"]["mrr"], result["scored"]["mrr"]) == (1, 4)
    assert weknora.contents() == []


@pytest.mark.slow
def test_a_reply_past_the_size_limit_or_the_timeout_fails_only_its_question(cli):
    def answer(body):
        time.sleep(3 * (body["question"] == "item2"))
        return {"answer": "x" * 60_000} if body["question"] == "item1" else right_reply(body)

    with Endpoint(answer) as endpoint:
        backend = f'[backends.web]\nurl = "{endpoint.url}"\ntimeout = 1.5\nattempts = 1\n'
        cli.configure(backend + "[limits]\nmessage_bytes = 50_000")
        cli.run("run", *write_dataset(cli), status=1)
    errors = [json.loads(line).get("error") for line in cli.run("export", "latest").stdout.splitlines()][-4:]
    assert [bool(error) for error in errors] == [False, True, True, False]
    assert "limits.message_bytes" in errors[1]
    assert re.search(r"within 1\.5 s|DEADLINE_EXCEEDED", errors[2])
