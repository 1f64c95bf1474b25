"""Adds to the settings what a caller names in place: a system by its address, or a judge."""

import re

from pydantic import SecretStr, ValidationError

from evaluation_server.config.base import BackendSection
from evaluation_server.config.connections import GrpcBackend
from evaluation_server.config.models import ModelConfig
from evaluation_server.config.settings import BUILTIN, Settings
from evaluation_server.domain.backend import ModelType
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.support.secrets import public_url
from evaluation_server.support.urls import HIDDEN, is_url, split_preset
from evaluation_server.systems.http.presets import PRESETS
from evaluation_server.systems.http.section import HttpBackend
from evaluation_server.systems.python import PythonBackend

_HAD_SECRETS = " (with credentials)"


def with_backend(
    settings: Settings, backend: str | None, url: str | None = None, preset: str | None = None
) -> tuple[Settings, str]:
    """Adds a system that is given by its address. Returns its name, "" for the default."""
    if url and backend:
        raise InvalidInput("Give --url or --backend, not both.")
    given = url or backend or ""
    if preset and not (url or is_url(given)):
        raise InvalidInput("A preset needs the URL of the platform.")
    if not url and (not backend or backend in (BUILTIN, *settings.backends) or ":" not in backend):
        return settings, given
    if settings.server:
        raise InvalidInput(
            "A server takes backends by name only. Add this one to the server's ragmeter.toml and give "
            "its name to --backend, or run without a server."
        )
    if not (url or is_url(given)):
        is_grpc = re.fullmatch(r"unix:.+|.+:\d+", given)
        return with_section(
            settings, given, GrpcBackend(address=given) if is_grpc else PythonBackend(target=given)
        )
    written, address = split_preset(given)
    if (preset := preset or written) not in (None, *PRESETS):
        raise InvalidInput(f"There is no preset {preset!r}. Choose from: {', '.join(PRESETS)}.")
    config = HttpBackend(url=SecretStr(address), preset=preset)
    # The name is stored with the task, so it must hold no secret.
    is_whole = split_preset(config.location)[1] == address or HIDDEN in config.location
    return with_section(settings, config.location + ("" if is_whole else _HAD_SECRETS), config)


def with_section(settings: Settings, name: str, config: BackendSection) -> tuple[Settings, str]:
    return settings.model_copy(update={"backends": {**settings.backends, name: config}}), name


def lacks_secrets(name: str) -> bool:
    """Whether a backend's name is an address from which something was left out."""
    return name.endswith(_HAD_SECRETS) or (is_url(name) and HIDDEN in name)


def with_backend_again(settings: Settings, name: str, url: str | None) -> Settings:
    """Adds the system that a stored task names. `url` is its address again, with the secrets."""
    if not url:
        return settings if lacks_secrets(name) else with_backend(settings, name)[0]
    preset, stored = split_preset(name)
    settings, given = with_backend(settings, None, url, preset)
    # Tasks of the first release keep nothing of a query.
    if given != name and stored != public_url(url) + _HAD_SECRETS:
        raise InvalidInput(f"The task evaluates {name}, not {given}.")
    return with_section(settings, name, settings.backends[given])[0]


def with_judge(
    settings: Settings, url: str | None, model: str | None, embedding_model: str | None
) -> Settings:
    """Adds a judge that is given by its address, or chooses among those that the settings have."""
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
