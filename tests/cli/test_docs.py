import csv
import json
import re
import sys
import tomllib

from evaluation_server.config.settings import Settings
from tests.support.docs import ROOT, code


def test_the_readme_compares_two_runs(cli, shell):
    [script] = code("README.md", "sh", "Better or worse?")

    assert "worse" in shell(script)
    assert (cli.folder / "report.html").read_text().lower().startswith("<!doctype html>")


def test_the_readme_drives_a_server_with_grpcurl_and_python(cli, shell, program):
    program("grpcurl")
    replacing = {"127.0.0.1:50051": cli.serve().address}
    [script], [python] = (
        code("README.md", language, "As a service", replacing) for language in ("sh", "python")
    )

    output = shell(script)

    assert "ragmeter.v1.DatasetService\nragmeter.v1.EvaluationService\n" in output
    assert "rpc Evaluation ( .ragmeter.v1.EvaluationRequest )" in output
    assert output.count("EVENT_KIND_PAIR") == 60
    result = json.loads(output[output.rindex("\n{\n") :])
    assert (result["task"]["status"], result["task"]["failed"]) == ("STATUS_SUCCEEDED", 0)
    ndcg = result["metric"]["retrieval_metrics"]["ndcg10"]
    assert cli.run("-c", python, program=sys.executable).stdout == f"{ndcg} 60\n"


def test_the_samples_for_commands_and_operators(cli, shell):
    for page in ("docs/commands.md", "docs/operations.md"):
        shell("".join(code(page, "sh")))

    assert len((cli.folder / "results.csv").read_text().split(',"[""')) > 20
    assert [key["tenant"] for key in cli.json("keys", "list")["keys"] if key["revoked_at"]] == ["search-team"]
    [toml] = code("docs/operations.md", "toml")
    assert Settings(**tomllib.loads(toml)).backends["search"].tenants == ("search-team",)


def test_every_link_between_pages_leads_somewhere():
    def anchors(page):
        titles = re.findall(r"^#+ (.+)$", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}

    broken = []
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("dataset/*.md")]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")

    assert broken == []


def test_the_tutorial(cli, shell):
    output = shell("".join(code("docs/tutorial.md", "sh")))

    assert re.search(r"answer_match +1\.0000", output)
    assert ("\nWorse. " in output, output.endswith("The build fails.\n")) == (True, True)


def test_the_architecture_page_names_files_and_functions_that_exist():
    steps = re.findall(r"^\| \d+ \| `(\S+)`(?:, `(\w+)`)?", (ROOT / "docs/architecture.md").read_text(), re.M)

    assert len(steps) > 10
    assert all(f"def {name}" in (ROOT / "evaluation_server" / path).read_text() for path, name in steps)


def test_curl_starts_follows_and_reads_a_task(cli, shell, program):
    program("curl")
    url = cli.serve("127.0.0.1:0", "--http", "127.0.0.1:0").url

    output = shell("".join(code("docs/http.md", "sh", replacing={"http://127.0.0.1:8080": url})))

    *events, means, dataset, weknora = map(json.loads, output.splitlines())
    assert ({finished for _, finished in events} >= {1, 2, 3, 4, 5}, means["ndcg10"] > 0) == (True, True)
    assert (dataset, weknora[1]) == ("faq", 60)
    assert len(list(csv.reader((cli.folder / "results.csv").open(encoding="utf-8-sig")))) == 1 + 5
