"""Holds the stand-ins to their makers' SDKs, and the openai preset to a real llama.cpp."""

import json

import httpx
import pytest

from tests.support.llama import llama_chat  # noqa: F401
from tests.systems.platforms import ANSWER, CHUNKS, KEY, OpenAi, OpenWebUi, RagFlow

pytestmark = pytest.mark.slow

RAGFLOW = """
import json, sys
from ragflow_sdk import RAGFlow

chat = RAGFlow(sys.argv[2], sys.argv[1]).get_chat(sys.argv[3])
[message] = chat.create_session().ask("Why?")
print(json.dumps([chat.prompt_config.quote, message.content, [one["content"] for one in message.reference]]))
"""
OPENAI = """
import sys
from openai import OpenAI

for url in sys.argv[2:]:
    client = OpenAI(base_url=url, api_key=sys.argv[1], _strict_response_validation=True)
    with client.chat.completions.stream(model="m", messages=[{"role": "user", "content": "Why?"}]) as stream:
        print(stream.get_final_completion().choices[0].message.content)
"""


def test_ragflows_sdk_reads_its_stand_in(cli, integrations):
    with RagFlow() as ragflow:
        run = cli.run("-c", RAGFLOW, ragflow.url, KEY, ragflow.CHAT, program=integrations / "python")
    assert run.json() == [True, ANSWER, list(CHUNKS.values())]


def test_openais_sdk_reads_the_chat_stand_ins(cli, integrations):
    with OpenAi() as plain, OpenWebUi() as web_ui:
        run = cli.run(
            "-c", OPENAI, KEY, f"{plain.url}/v1", f"{web_ui.url}/api", program=integrations / "python"
        )
    assert run.stdout.splitlines() == [ANSWER, ANSWER]


def test_llama_cpp_streams_the_answer_that_it_gives_whole(cli, llama_chat):  # noqa: F811
    question = "What is the capital of France?"
    request = {"messages": [{"role": "user", "content": question}], "temperature": 0, "max_tokens": 12}
    whole = httpx.post(f"{llama_chat}/chat/completions", json=request, trust_env=False, timeout=120).json()
    (cli.folder / "questions.jsonl").write_text(json.dumps({"question": question, "answer": "Paris"}))
    flags = ("--preset", "openai", "--param", "temperature=0", "--param", "max_tokens=12")

    result = cli.json("run", "questions.jsonl", "--url", llama_chat, *flags)

    pair, summary = cli.run("export", result["task"]["id"]).json(), result["summary"]
    assert "Paris" in pair["answer"] == whole["choices"][0]["message"]["content"]
    assert 0 < summary["stage_latency_ms"]["first_token"] < pair["latency_ms"]
    assert summary["usage"]["completion_tokens"] == whole["usage"]["completion_tokens"]
