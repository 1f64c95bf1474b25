"""The manual's notebook, and real LangChain and LlamaIndex pipelines, in an environment of their own."""

import json
from pathlib import Path

import pytest

from tests.support.docs import code

pytestmark = pytest.mark.slow

PAGE = "docs/python.md"


def test_real_pipelines(cli, integrations):
    tests = Path(__file__).with_name("pipelines.py")
    (cli.folder / "test_pipelines.py").write_text(tests.read_text())
    (cli.folder / "test_manual.py").write_text(
        "def test_manual(capsys):\n"
        f"    exec({code(PAGE, 'python', 'LangChain and LlamaIndex')[0]!r})\n"
        "    assert capsys.readouterr().out == '1.0\\n'\n"
    )
    run = cli.spawn("-m", "pytest", "-q", "--basetemp", "tmp", program=integrations / "python")
    assert run.popen.wait() == 0, run.stdout


def test_the_notebook(cli, integrations):
    cells = [
        {
            "cell_type": "code",
            "id": f"c{at}",
            "source": source,
            "metadata": {},
            "outputs": [],
            "execution_count": None,
        }
        for at, source in enumerate(code(PAGE, "python", "In a notebook"))
    ]
    notebook = cli.folder / "manual.ipynb"
    notebook.write_text(json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}))

    cli.run("--inplace", notebook, program=integrations / "jupyter-execute", HOME=cli.folder)

    evaluated, table, compared = (cell["outputs"] for cell in json.loads(notebook.read_text())["cells"])
    progress = "".join(line for output in evaluated[:-1] for line in output["text"])
    assert "\rsucceeded ████████████████████ 2/2" in progress
    result, table, comparison = (
        "".join(one[-1]["data"]["text/html"]) for one in (evaluated, table, compared)
    )
    assert '<td>mrr</td><td style="text-align: right">1.0000</td>' in result
    assert "<td>The warranty lasts two years.</td>" in table
    assert (
        '<td>mrr</td><td style="text-align: right">1.000</td><td style="text-align: right">0.750</td>'
        in comparison
    )
    assert len(cli.json("list")["evaluations"]) == 2
