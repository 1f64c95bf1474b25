import pytest

from tests.support.docs import ROOT


@pytest.fixture(scope="session")
def integrations():
    """The programs of the environment that has LangChain, LlamaIndex, LightRAG and a notebook kernel."""
    folder = ROOT / ".tools/integrations"
    if not (folder / ".ready").exists():
        pytest.skip("the environment with the frameworks is absent; `make test-slow` installs it")
    return folder / "bin"
