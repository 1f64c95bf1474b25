"""What keeps the contracts, the clients and the API guide in step."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest

from evaluation_server.domain.errors import Reason
from ragmeter import to_dict, values
from tests.support.docs import ROOT, code

BUF = Path(sys.executable).with_name("buf")


def test_both_clients_and_the_guide_have_the_servers_reasons():
    go = re.findall(r'Reason = "(\w+)"', (ROOT / "clients/go/reasons.go").read_text())
    guide = re.findall(r"^\| `([A-Z_]+)` \| `[A-Z_]+` \|", (ROOT / "docs/api.md").read_text(), re.MULTILINE)
    assert sorted(Reason) == sorted(values.Reason) == sorted(go) == sorted(guide)


def test_the_reference_has_every_rpc_and_no_dead_link():
    reference = (ROOT / "docs/api-reference.md").read_text()
    protos = "".join(path.read_text() for path in (ROOT / "protos").rglob("*.proto"))
    assert set(re.findall(r"^  rpc (\w+)", protos, re.MULTILINE)) <= set(re.findall(r"`(\w+)`", reference))
    anchors = [title.lower().replace(".", "") for title in re.findall(r"^#+ (.+)", reference, re.MULTILINE)]
    assert len(anchors) == len(set(anchors))
    assert set(re.findall(r"\]\(#(\w+)\)", reference)) <= set(anchors)


def test_a_removed_field_breaks_the_released_contracts(cli, shell):
    shutil.copytree(ROOT / "protos", cli.folder / "protos")
    for name in ("buf.yaml", "Makefile"):
        shutil.copy(ROOT / name, cli.folder)
    breaking = f"make --old-file .venv/.dev BIN='{BUF.parent}' breaking"
    shell(breaking)

    proto = cli.folder / "protos/ragmeter/v1/params.proto"
    proto.write_text(proto.read_text().replace("optional int32 seed = 10;", ""))
    assert '"seed" on message "Params" was deleted' in shell(breaking, status=2).stdout


@pytest.mark.slow
def test_the_guides_samples(cli, shell, program):
    program("grpcurl"), program("jq")
    server = cli.serve()
    script = "echo ===\n".join(code("docs/api.md", "sh", replacing={"127.0.0.1:50051": server.address}))
    first, resumed, page, uploaded = (
        [json.loads(line) for line in part.splitlines()] for part in shell(script).stdout.split("===\n")
    )
    *events, means = first
    stored = [sequence for sequence, kind in events if kind != "EVENT_KIND_HEARTBEAT"]
    assert [kind for _, kind in events].count("EVENT_KIND_PAIR") == 5
    assert resumed == [sequence for sequence in stored if sequence > 4]
    assert (page, uploaded) == ([[3, 4]], [1])

    result = to_dict(list(cli.client(server).evaluations())[-1])
    assert means == pytest.approx(result["metric"]["retrieval_metrics"])
    files = f"-import-path '{ROOT}/protos' -proto ragmeter/v1/evaluation.proto"
    listing = shell(
        f"grpcurl -plaintext {files} {server.address} ragmeter.v1.EvaluationService/ListEvaluations"
    )
    assert listing.json()["evaluations"][-1]["metric"]["retrievalMetrics"] == means
    [shape] = map(json.loads, code("docs/api.md", "json"))
    assert all(fields.keys() <= result[part].keys() for part, fields in shape.items())
