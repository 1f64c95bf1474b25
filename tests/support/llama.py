"""Real llama.cpp servers on loopback. Each fixture gives a base address that ends in /v1.

They need `llama-server` on PATH, and chat.gguf, embedding.gguf and rerank.gguf in the folder that
RAGMETER_TEST_MODELS names.
"""

import os
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest

FLAGS = {
    "chat": ["-c", "4096", "--jinja"],
    "embedding": ["--embeddings", "--pooling", "mean"],
    "rerank": ["--rerank"],
}


@contextmanager
def llama_server(kind, program, tmp_path_factory):
    executable = program("llama-server")
    folder = os.environ.get("RAGMETER_TEST_MODELS")
    if not folder or not (model := Path(folder, f"{kind}.gguf")).is_file():
        pytest.skip(f"RAGMETER_TEST_MODELS does not name a folder with {kind}.gguf")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    # More threads spin against each other when other tests share the cores.
    command = [executable, "--host", "127.0.0.1", "--port", str(port), "--offline", "--threads", "1"]
    log = tmp_path_factory.mktemp("llama") / "log"
    with (
        log.open("wb") as output,
        subprocess.Popen([*command, "-m", model, *FLAGS[kind]], stdout=output, stderr=output) as process,
    ):
        try:
            wait_until_ready(f"http://127.0.0.1:{port}", process, log)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def wait_until_ready(address, process, log):
    deadline = time.monotonic() + 120
    with httpx.Client(trust_env=False) as client:
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if client.get(f"{address}/health").is_success:
                    return
            time.sleep(0.1)
    pytest.fail(f"llama-server did not start:\n{log.read_text(errors='replace')[-2000:]}")


@pytest.fixture(scope="module")
def llama_chat(program, tmp_path_factory):
    with llama_server("chat", program, tmp_path_factory) as url:
        yield url


@pytest.fixture(scope="module")
def llama_embedding(program, tmp_path_factory):
    with llama_server("embedding", program, tmp_path_factory) as url:
        yield url


@pytest.fixture(scope="module")
def llama_rerank(program, tmp_path_factory):
    with llama_server("rerank", program, tmp_path_factory) as url:
        yield url
