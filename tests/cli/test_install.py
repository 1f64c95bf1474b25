import subprocess
import sys

import pytest

from tests.support.docs import ROOT

pytestmark = pytest.mark.slow

UV = ROOT / ".tools/uv/bin/uv"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_clean_install_runs_in_an_empty_folder_without_a_network(cli, tmp_path, program, source):
    unshare, uv = program("unshare"), program(UV)
    if source == "wheel":
        subprocess.run([uv, "build", "--quiet", "--out-dir", tmp_path, ROOT], check=True)
        [requirement] = tmp_path.glob("*.whl")
    else:
        requirement = f"git+file://{ROOT}"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    subprocess.run([uv, "pip", "install", "--quiet", "--python", tmp_path / "venv", requirement], check=True)

    def offline(*arguments):
        return cli.run(
            "--net", "--map-root-user", tmp_path / "venv/bin/ragmeter", *arguments, program=unshare
        )

    task = offline("run", "--json").json()["task"]

    assert (task["status"], task["finished"]) == ("STATUS_SUCCEEDED", 60)
    assert list(cli.folder.iterdir()) == []
    offline("report", task["id"], "-o", "report.html")
    assert task["id"] in (cli.folder / "report.html").read_text()
