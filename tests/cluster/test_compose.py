"""Runs the services of compose.yaml as processes, with its settings and the documented secrets."""

import re
import shlex
import tomllib

from evaluation_server.config.settings import Settings
from tests.support.cluster import needs_cluster
from tests.support.docs import ROOT, code

pytestmark = needs_cluster


def test_the_compose_settings_make_a_working_cluster(cli, program, cluster_settings):
    program("openssl")
    cli.run("-ec", code("docs/cluster.md", "sh")[0], program="bash")
    secrets = dict(line.split("=") for line in shlex.split((cli.folder / ".env").read_text()))
    compose = re.sub(r"\$\{(\w+):\?\}", lambda name: secrets[name[1]], (ROOT / "compose.yaml").read_text())
    settings = dict(re.findall(r'^ +(RAGMETER_\w+): "?([^"\n]+)', compose.replace("/run/", ""), re.MULTILINE))
    settings |= cluster_settings

    backend = cli.serve(command="serve-backend", RAGMETER_DATA_DIR="backend", **settings)
    settings["RAGMETER_BACKENDS__BUILTIN__ADDRESS"] = backend.address
    key = cli.run("keys", "create", "my-team", **settings).stdout.strip()
    cli.spawn("worker", RAGMETER_DATA_DIR="worker", **settings)
    replica = cli.serve(RAGMETER_DATA_DIR="replica", **settings)

    task = cli.json(
        "run", "--server", replica.address, RAGMETER_API_KEY=key, RAGMETER_CLIENT__CA="secrets/tls.pem"
    )["task"]

    assert (task["status"], task["finished"], task["tenant"]) == ("STATUS_SUCCEEDED", 60, "my-team")


def test_the_documented_settings_are_valid():
    assert (
        Settings(**tomllib.loads(code("docs/cluster.md", "toml")[0])).cluster.temporal
        == "temporal.internal:7233"
    )
