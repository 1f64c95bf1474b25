"""Runs the real `ragmeter` command, in a folder and a data folder of its own."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

from ragmeter import Client

COMMAND = Path(sys.executable).with_name("ragmeter")


def eventually(condition, seconds=60):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


class Process:
    def __init__(self, command, folder, env, log_stem, **options):
        self._stdout, self._stderr = log_stem.with_suffix(".out"), log_stem.with_suffix(".err")
        with self._stdout.open("wb") as stdout, self._stderr.open("wb") as stderr:
            self.popen = subprocess.Popen(
                command,
                cwd=folder,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                **options,
            )
        self.pid = self.popen.pid

    @property
    def output(self):
        return self._stdout.read_bytes()

    @property
    def stdout(self):
        return self.output.decode()

    @property
    def stderr(self):
        return self._stderr.read_text(errors="replace")

    def json(self):
        return json.loads(self.stdout)

    def finish(self, status=0):
        assert self.popen.wait(240) == status, f"exit status {self.popen.returncode}\n{self.stderr}"
        assert "Traceback" not in self.stderr, self.stderr
        return self

    def send(self, number):
        self.popen.send_signal(number)
        return self

    def kill(self):
        self.send(signal.SIGKILL).popen.wait()

    def logs(self):
        return [json.loads(line) for line in self.stderr.split("\n")[:-1] if line.startswith("{")]

    def wait_for_log(self, message):
        def found():
            assert self.popen.poll() is None, self.stderr
            return next((entry for entry in self.logs() if entry["message"] == message), None)

        return eventually(found)


class Ragmeter:
    """Keyword arguments in capitals are environment variables."""

    def __init__(self, root):
        self.folder, self.data_dir, self._logs = root / "cwd", root / "data", root / "logs"
        self.folder.mkdir()
        self._logs.mkdir()
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("RAGMETER_")}
        self.env["RAGMETER_DATA_DIR"] = str(self.data_dir)
        self._processes = []
        self._clients = []
        self.workers_per_server = 0

    def configure(self, toml):
        (self.folder / "ragmeter.toml").write_text(toml)

    def spawn(self, *args, program=COMMAND, **options):
        env = self.env | {name: str(options.pop(name)) for name in list(options) if name.isupper()}
        log_stem = self._logs / str(len(self._processes))
        self._processes.append(Process([program, *map(str, args)], self.folder, env, log_stem, **options))
        return self._processes[-1]

    def run(self, *args, status=0, **options):
        """Checks the exit status, and that no traceback was printed."""
        return self.spawn(*args, **options).finish(status)

    def json(self, *args, **options):
        return self.run(*args, "--json", **options).json()

    def serve(self, address="127.0.0.1:0", *flags, command="serve", **options):
        """The process, with its `address` and any `url`, once it listens."""
        for _ in range(self.workers_per_server):
            self.spawn("worker", **options)
        server = self.spawn(command, "--listen", address, *flags, **options)
        listening = server.wait_for_log("listening")
        server.address, server.url = listening["address"], listening.get("url")
        return server

    def client(self, server, **options):
        self._clients.append(Client(server.address, **{"api_key": "", **options}))
        return self._clients[-1]

    def close(self):
        for client in self._clients:
            client.close()
        for process in self._processes:
            process.send(signal.SIGTERM)
        for process in self._processes:
            try:
                process.popen.wait(3)
            except subprocess.TimeoutExpired:
                process.kill()
