"""Gives a command its client: of a server, or of the service started inside this process."""

import os
import shlex
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

from evaluation_server.app.choices import lacks_secrets, with_backend_again, with_judge
from evaluation_server.cli.options import Judge, Service
from evaluation_server.config.settings import Settings, load_settings
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.support.secrets import public_url
from evaluation_server.systems.python import PythonBackend
from ragmeter import Client
from ragmeter.values import Task


def settings_for(judge: Judge, server: str | None) -> Settings:
    """The settings, with a judge that is named on the command line."""
    settings = load_settings(server=server)
    return with_judge(settings, judge.judge_url, judge.judge_model, judge.judge_embedding_model)


@contextmanager
def open_client(settings: Settings) -> Iterator[Client]:
    with ExitStack() as stack:
        address, tls = settings.server, settings.client.security
        if not address:
            from evaluation_server.app.embedded import embedded_service
            from evaluation_server.app.logs import configure_logs

            configure_logs("error")
            if any(isinstance(config, PythonBackend) for config in settings.backends.values()):
                # For good, since its C libraries and child processes may write until the very end.
                os.dup2(2, 1)
            address, tls = stack.enter_context(embedded_service(settings)), False
        key = settings.api_key.get_secret_value() if settings.api_key else ""
        try:
            client = Client(address, api_key=key, tls=tls, retry_for=2.0)
        except ValueError as error:
            raise InvalidInput(f"Cannot connect: {error}.") from None
        yield stack.enter_context(client)


def connect(server: str | None) -> AbstractContextManager[Client]:
    return open_client(load_settings(server=server))


@contextmanager
def connect_to_task(settings: Settings, task_id: str, url: str | None = None) -> Iterator[Client]:
    """For commands that may need the task's backend, even one that was named on the command line."""
    if not settings.server:
        with open_client(settings) as client:
            task = client.handle(task_id).result().task
        if url or task.kind == "run":
            settings = with_backend_again(settings, task.backend, url)
    with open_client(settings) as client:
        yield client


def resume_command(task: Task, service: Service) -> str:
    """With the options that a task does not store, and that a resume must therefore repeat."""
    flags = {
        "url": "URL" if lacks_secrets(task.backend) else None,
        "server": service.server,
        **vars(service),
    }
    given = {
        flag: one if one == public_url(one) else "URL"
        for flag, one in flags.items()
        if one and flag != "as_json"
    }
    repeated = (f"--{flag.replace('_', '-')} {shlex.quote(value)}" for flag, value in given.items())
    return " ".join(["ragmeter resume", task.id, *repeated])
