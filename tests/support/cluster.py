"""Real PostgreSQL and Temporal servers on loopback."""

import os
import shutil
import signal
import subprocess
import tempfile
import uuid
from pathlib import Path

import pytest

from tests.support.processes import eventually, free_address

needs_cluster = [pytest.mark.cluster, pytest.mark.slow]
both_runners = pytest.mark.parametrize(
    "runner", ["local", pytest.param("cluster", marks=needs_cluster)], indirect=True
)


class Postgres:
    def __init__(self, initdb):
        self._bin = Path(initdb).resolve().parent
        self._folder = Path(tempfile.mkdtemp(prefix="postgres-"))
        self.address = free_address()
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run(
            "initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"
        )

    def start(self):
        options = f"-h 127.0.0.1 -p {self.address.partition(':')[2]} -k {self._folder}"
        self._run("pg_ctl", "start", "--wait", "--log", self._folder / "log", "-o", options)
        return self

    @property
    def pid(self):
        return int((self._folder / "data/postmaster.pid").read_text().split()[0])

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=fast")

    def remove(self):
        self.stop()
        shutil.rmtree(self._folder)

    def new_database(self, options=""):
        import psycopg

        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(f"postgresql://postgres@{self.address}/postgres", autocommit=True) as db:
            db.execute(f"CREATE DATABASE {name} {options}")
        return f"postgresql://postgres@{self.address}/{name}"

    def _run(self, program, *args):
        command = [self._bin / program, "-D", self._folder / "data", *args]
        subprocess.run(command, check=True, user=self._user, cwd=self._folder, stdout=subprocess.DEVNULL)


class Temporal:
    def __init__(self, program, *dynamic_config):
        self._program, self.address = program, free_address()
        values = ("frontend.enableServerVersionCheck=false", *dynamic_config)
        command = [program, "server", "start-dev", "--headless", "--ip", "127.0.0.1"]
        command += [
            "--port",
            self.address.partition(":")[2],
            *(f"--dynamic-config-value={one}" for one in values),
        ]
        self._server = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.pid = self._server.pid
        eventually(lambda: self.ask("workflow", "list").returncode == 0)

    def ask(self, *args):
        return subprocess.run(
            [self._program, *args, "--address", self.address], capture_output=True, text=True
        )

    def stop(self):
        self._server.send_signal(signal.SIGKILL)
        self._server.wait()


@pytest.fixture(scope="session")
def postgres(program):
    server = Postgres(program("initdb")).start()
    yield server
    server.remove()


@pytest.fixture(scope="session")
def temporal(program):
    # A short history, so that tests of ordinary size continue as new.
    server = Temporal(program("temporal"), "limit.historyCount.suggestContinueAsNew=40")
    yield server
    server.stop()


@pytest.fixture
def cluster_settings(postgres, temporal):
    return {
        "RAGMETER_DATABASE": postgres.new_database(),
        "RAGMETER_CLUSTER__TEMPORAL": temporal.address,
        "RAGMETER_CLUSTER__TASK_QUEUE": uuid.uuid4().hex,
        "RAGMETER_CLUSTER__HEARTBEAT_TIMEOUT": "5",
    }
