"""All settings: from flags, then RAGMETER_* variables, then ragmeter.toml."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

from platformdirs import user_data_path
from pydantic import AfterValidator, Field, PlainValidator, SecretStr, ValidationError
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from evaluation_server.config.base import BackendSection
from evaluation_server.config.cluster import Cluster
from evaluation_server.config.connections import ClientTls, ServerTls
from evaluation_server.config.judge import JudgeSettings
from evaluation_server.config.limits import Limits
from evaluation_server.config.models import KnowledgeBaseTemplate, ModelConfig
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.systems.registry import section_of

BUILTIN = "builtin"
IN_MEMORY = ":memory:"


BackendConfig = Annotated[BackendSection, PlainValidator(section_of)]
UserPath = Annotated[Path, AfterValidator(Path.expanduser)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="RAGMETER_",
        env_nested_delimiter="__",
        env_ignore_empty=True,
        hide_input_in_errors=True,
        frozen=True,
    )

    data_dir: UserPath = Field(default_factory=lambda: user_data_path("ragmeter"))
    database: SecretStr | None = None
    user_dictionary: UserPath | None = None

    listen: str = "127.0.0.1:50051"
    http_listen: str = ""
    tls: ServerTls = ServerTls()
    limits: Limits = Limits()
    drain_seconds: float = Field(default=20.0, ge=0)
    metrics_listen: str = ""
    backend_key: SecretStr | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    server: str = ""
    api_key: SecretStr | None = None
    client: ClientTls = ClientTls()

    cluster: Cluster | None = None

    default_backend: str = ""
    backends: dict[str, BackendConfig] = {}
    models: dict[str, ModelConfig] = {}
    knowledge_bases: dict[str, KnowledgeBaseTemplate] = {}

    judge: JudgeSettings = JudgeSettings()
    # Sent to the address in --judge-url, and nowhere else.
    judge_api_key: SecretStr | None = None

    @property
    def in_memory(self) -> bool:
        return str(self.data_dir) == IN_MEMORY or self.database == SecretStr(IN_MEMORY)

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, InitSettingsSource(settings_cls, _read_file())


def load_settings(**flags: Any) -> Settings:
    """A flag that is None was not given."""
    try:
        return Settings(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        problems = "; ".join(_describe(problem) for problem in error.errors())
    except SettingsError as error:
        problems = str(error)
    raise InvalidInput(f"Correct these settings in {_file()} or the RAGMETER_* variables: {problems}.")


def _describe(problem: Any) -> str:
    place = list(map(str, problem["loc"]))
    message = "there is no such setting" if problem["type"] == "extra_forbidden" else problem["msg"]
    return f"{'.'.join(place)}: {message.removeprefix('Value error, ')}"


def _file() -> Path:
    return Path(os.environ.get("RAGMETER_CONFIG") or "ragmeter.toml")


def _read_file() -> dict[str, Any]:
    path = _file()
    if not os.environ.get("RAGMETER_CONFIG") and not path.exists():
        return {}
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InvalidInput(f"Cannot read the configuration {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InvalidInput(f"{path} is not UTF-8, which TOML requires. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InvalidInput(f"{path} is not valid TOML: {error}.") from None
