import pytest

from tests.judge.scripted import ScriptedJudge
from tests.support.llama import llama_chat, llama_embedding  # noqa: F401
from tests.support.model_server import model_server  # noqa: F401


@pytest.fixture
def judge(model_server):  # noqa: F811
    return ScriptedJudge(model_server)
