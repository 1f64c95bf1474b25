"""What the sections of ragmeter.toml share."""

import os
import re
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, SecretStr

from evaluation_server.domain.errors import InvalidInput
from evaluation_server.domain.retry import Retry

Seconds = Annotated[float, Field(gt=0)]

_VARIABLE = re.compile(r"\$\{(\w+)\}")


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


class BackendSection(Section):
    """Settings that every kind of backend has."""

    timeout: Seconds = 120.0
    ingest_timeout: Seconds = 6 * 3600.0
    attempts: int = Field(default=8, ge=1)
    retry_delay: Seconds = 0.1
    # The tenants that may use it. Unset, all may.
    tenants: tuple[str, ...] | None = None

    @property
    def retry(self) -> Retry:
        return Retry(self.attempts, self.retry_delay)


class Secrets:
    """Resolves `${NAME}` from the environment, and remembers the values to keep them out of messages."""

    def __init__(self) -> None:
        self._values: set[str] = set()

    def reveal(self, setting: SecretStr) -> str:
        value = _VARIABLE.sub(self._variable, setting.get_secret_value()).strip()
        # A server that echoes a credential tends to drop its scheme, as in "Bearer".
        self._values.update([value, *value.split()[-1:]])
        return value

    def hide(self, message: str) -> str:
        for value in sorted(self._values, key=len, reverse=True):
            if len(value) >= 4:
                message = message.replace(value, "***")
        return message

    def _variable(self, match: re.Match[str]) -> str:
        value = os.environ.get(match[1], "").strip()
        if not value:
            raise InvalidInput(f"The configuration needs the environment variable {match[1]}; set it.")
        self._values.add(value)
        return value
