"""Gives a command its client: of a server, or of the service started inside this process."""

import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, redirect_stdout

from pydantic import SecretStr, ValidationError

from evaluation_server.cli.options import Judge, Service
from evaluation_server.config.connections import GrpcBackend
from evaluation_server.config.models import ModelConfig
from evaluation_server.config.settings import BUILTIN, BackendConfig, Settings, load_settings
from evaluation_server.domain.backend import ModelType
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.support.secrets import public_url
from evaluation_server.systems.http.section import HttpBackend
from evaluation_server.systems.python import PythonBackend
from ragmeter import Client
from ragmeter.values import Task

_HAD_SECRETS = " (with credentials)"


def with_backend(settings: Settings, backend: str | None, url: str | None = None) -> tuple[Settings, str]:
    """Adds a system named on the command line to the settings. Returns its name, "" for the default."""
    if url and backend:
        raise InvalidInput("Give --url or --backend, not both.")
    if not url and (not backend or backend in (BUILTIN, *settings.backends) or ":" not in backend):
        return settings, backend or ""
    if settings.server:
        raise InvalidInput(
            "A server takes backends by name only. Add this one to the server's ragmeter.toml and give "
            "its name to --backend, or run without a server."
        )
    given = url or backend or ""
    config: BackendConfig
    if url or re.match(r"https?://", given):
        config = HttpBackend(url=SecretStr(given))
    elif re.fullmatch(r"unix:.+|.+:\d+", given):
        config = GrpcBackend(address=given)
    else:
        config = PythonBackend(target=given)
    # The name is stored with the task, so it must hold no secret.
    name = given if given == config.location else config.location + _HAD_SECRETS
    return settings.model_copy(update={"backends": {**settings.backends, name: config}}), name


def settings_for(judge: Judge, server: str | None) -> Settings:
    """The settings, with a judge that is named on the command line."""
    settings = load_settings(server=server)
    url, model, embedding_model = judge.judge_url, judge.judge_model, judge.judge_embedding_model
    chosen = {"model": model, "embedding_model": embedding_model}
    if not (url or model or embedding_model):
        return settings
    if settings.server:
        raise InvalidInput(
            "A server uses its own judge. Name one under [judge] in the server's ragmeter.toml, "
            "or run without a server."
        )
    if url and not (model or embedding_model):
        raise InvalidInput("--judge-url needs --judge-model NAME, the model to ask at that address.")
    models = dict(settings.judge.models)
    if url and model:
        models[model] = _model_at(url, "chat", settings)
    if url and embedding_model:
        models[embedding_model] = _model_at(url, "embedding", settings)
    changes = {"models": models, **{setting: name for setting, name in chosen.items() if name}}
    return settings.model_copy(update={"judge": settings.judge.model_copy(update=changes)})


def _model_at(url: str, kind: ModelType, settings: Settings) -> ModelConfig:
    try:
        return ModelConfig(type=kind, url=url, api_key=settings.judge_api_key)
    except ValidationError:
        raise InvalidInput(
            "--judge-url takes an address such as http://127.0.0.1:8080/v1, without credentials. "
            "Put a key in RAGMETER_JUDGE_API_KEY."
        ) from None


@contextmanager
def open_client(settings: Settings) -> Iterator[Client]:
    with ExitStack() as stack:
        address, tls = settings.server, settings.client.security
        if not address:
            from evaluation_server.app.embedded import embedded_service
            from evaluation_server.app.logs import configure_logs

            configure_logs("error")
            if any(isinstance(config, PythonBackend) for config in settings.backends.values()):
                stack.enter_context(redirect_stdout(sys.stderr))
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
        if url:
            settings, name = with_backend(settings, None, url)
            if name != task.backend:
                raise InvalidInput(f"Task {task_id} evaluates {task.backend}, not {name}.")
        elif task.kind == "run" and not task.backend.endswith(_HAD_SECRETS):
            settings, _ = with_backend(settings, task.backend)
    with open_client(settings) as client:
        yield client


def resume_command(task: Task, service: Service) -> str:
    """With the options that a task does not store, and that a resume must therefore repeat."""
    flags = {
        "url": "URL" if task.backend.endswith(_HAD_SECRETS) else None,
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
