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


def test_the_oldest_versions_that_are_declared_work(cli, tmp_path, program):
    venv, install = (
        tmp_path / "venv",
        [program(UV), "pip", "install", "--quiet", "--python", tmp_path / "venv"],
    )
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    oldest = ["--resolution", "lowest-direct", "--extra", "cluster", "-r", ROOT / "pyproject.toml"]
    subprocess.run([*install, *oldest], check=True)
    subprocess.run([*install, "--no-deps", ROOT], check=True)
    every_module = (
        "import pkgutil, evaluation_server as top\n"
        "for one in pkgutil.walk_packages(top.__path__, 'evaluation_server.'):\n"
        "    one.name.endswith(('.env', '__main__')) or __import__(one.name)"
    )
    cli.run("-c", every_module, program=venv / "bin/python")
    old = {"program": venv / "bin/ragmeter"}
    old["RAGMETER_SERVER"] = cli.serve(**old).address

    first, second = (cli.json("run", "--param", f"top_k={k}", **old)["task"]["id"] for k in (10, 1))
    cli.run("report", first, second, "-o", "report.html", **old)
    cli.run("export", first, "-o", "results.xlsx", **old)

    assert "orse" in cli.run("compare", first, second, **old).stdout
    assert cli.json("score", "results.xlsx", **old)["task"]["finished"] == 60
