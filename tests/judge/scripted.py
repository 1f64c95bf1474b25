"""A judge whose verdicts follow from the words of the data, so that tests can work out the scores."""

import json

from ragmeter.table import flat_scores
from tests.support.model_server import CHAT, words

KINDS = {
    "agrees with a reference": "correctness",
    "whether the answer declines": "refusal",
    "List every claim": "claims",
    "for each claim": "support",
    "addresses the question": "answer_relevance",
    "for each passage": "context_relevance",
    "by these criteria": "rubric",
    "Write one question": "question",
    "Write the reference answer": "answer",
    "support the answer as an answer": "verify",
    "Say OK.": "ping",
}


def kind_of(body):
    return next(kind for mark, kind in KINDS.items() if mark in body["messages"][0]["content"])


def data_of(body):
    return json.loads(body["messages"][1]["content"])


def grade(verdict):
    return {"reason": "Because.", "verdict": verdict}


def items(verdicts):
    return {"verdicts": [{"number": at, **grade(one)} for at, one in enumerate(verdicts, 1)][::-1]}


def overlap(text, other, prefix, nothing):
    shared = set(words(text)) & set(words(other))
    return grade(prefix if shared == set(words(other)) else f"partly_{prefix}" if shared else nothing)


def claims(data):
    if data["answer"] == "I do not know.":
        return {"kind": "refusal", "claims": []}
    return {"kind": "statement", "claims": data["answer"].split(";")}


def support(claim, passages):
    return "supported" if any(claim in passage for passage in passages) else "unsupported"


USUAL = {
    "correctness": lambda data: overlap(data["answer"], data["references"][0], "correct", "incorrect"),
    "answer_relevance": lambda data: overlap(data["answer"], data["question"], "relevant", "irrelevant"),
    "claims": claims,
    "refusal": lambda data: grade("declines" if "pass" in data["answer"] else "answers"),
    "support": lambda data: items(support(one["text"], data["passages"]) for one in data["claims"]),
    "context_relevance": lambda data: items(
        "relevant" if data["question"] in one["text"] else "irrelevant" for one in data["passages"]
    ),
    "rubric": lambda data: grade(len(words(data["answer"]))),
    "question": lambda data: {
        "possible": True,
        "question": f"{data['passage'].split()[0]}?",
        "answer": data["passage"].split()[-1],
    },
    "answer": lambda data: {"possible": True, "answer": data["passages"][0].split()[-1]},
    "verify": lambda data: grade(support(data["answer"], data["passages"])),
}


class ScriptedJudge:
    """`replies[kind]` takes the data, and gives JSON, a text or a Reply."""

    def __init__(self, server):
        self.server, self.replies = server, dict(USUAL)
        self.flags = ("--judge-url", server.url, "--judge-model", "wise")
        server.chat = self.reply

    def reply(self, body):
        if kind_of(body) == "ping":
            return "OK"
        reply = self.replies[kind_of(body)](data_of(body))
        return json.dumps(reply, ensure_ascii=False) if isinstance(reply, dict) else reply

    def asked(self, kind):
        return [data_of(body) for body in self.server.bodies(CHAT) if kind_of(body) == kind]

    @property
    def calls(self):
        return len(self.server.requests)

    def toml(self, extra="", model=""):
        return f"""
[judge]
model = "wise"
embedding_model = "near"
retry_delay = 0.001
{extra}
[judge.models.near]
type = "embedding"
url = "{self.server.url}"
[judge.models.wise]
type = "chat"
url = "{self.server.url}"
input_price = 1000
output_price = 10000
{model}
"""


def row(name, answer=None, question="", references=(), contexts=(), retrieved=None):
    output = {"answer": answer, "contexts": [{"text": text} for text in contexts], "retrieved": retrieved}
    return {"question": {"id": name, "text": question, "references": references}, "output": output}


def finished(handle):
    """The evaluation, and its pairs by id."""
    return handle.wait(), {pair.question.id: pair for pair in handle.pairs()}


def values(pairs, metric):
    return {name: flat_scores(pair.metric).get(metric) for name, pair in pairs.items()}
