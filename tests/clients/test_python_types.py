import re
import sys

import pytest

from tests.support.docs import ROOT, code

MISTAKES = """from ragmeter import AsyncClient, Client
Client(api_ky="")
Client().start(limit="3")
Client().start().wait().task.finishd
next(Client().handle("id").watch()).pair.position
AsyncClient().start().id
"""


@pytest.mark.slow
def test_mypy_passes_the_samples_and_catches_a_users_mistakes(cli):
    (cli.folder / "mistakes.py").write_text(MISTAKES)
    for number, sample in enumerate(code("docs/clients.md", "python")):
        (cli.folder / f"sample{number}.py").write_text(sample)
    arguments = ("-m", "mypy", "--strict", "--follow-imports=silent", ".")
    report = cli.run(*arguments, program=sys.executable, status=1, MYPYPATH=ROOT / "clients/python").stdout
    places = set(re.findall(r"^(\S+): error", report, re.MULTILINE))
    assert places == {f"mistakes.py:{line}" for line in range(2, 7)}, report
