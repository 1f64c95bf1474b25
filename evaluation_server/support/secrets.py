"""Resolves secrets from the environment, and keeps them out of messages and stored names."""

import base64
import os
import re
from typing import Protocol
from urllib.parse import quote

from yarl import URL

from evaluation_server.domain.errors import InvalidInput

_VARIABLE = re.compile(r"\$\{(\w+)\}")


class Secret(Protocol):
    def get_secret_value(self) -> str: ...


def public_url(url: str) -> str:
    """The address without credentials, query and fragment. A `${NAME}` stays as it was written."""
    return re.sub(r"^(\w+://)?[^/]*@", r"\1", re.split(r"[?#]", url.strip())[0])


class Secrets:
    """Remembers each secret that it hands out, so that `hide` can take it out of a message."""

    def __init__(self) -> None:
        self._values: set[str] = set()

    def reveal(self, setting: Secret) -> str:
        """The value of a setting that is secret as a whole."""
        value = self.expand(setting.get_secret_value()).strip()
        self.add(value)
        return value

    def expand(self, text: str) -> str:
        """The text with each `${NAME}` filled in from the environment. Only those values become secrets."""
        return _VARIABLE.sub(self._variable, text)

    def reveal_url(self, setting: Secret) -> URL:
        """A web address, whose user, password and query values become secrets."""
        written = setting.get_secret_value()
        try:
            url = URL(self.expand(written).strip())
            if url.scheme not in ("http", "https") or not url.host or " " in url.host:
                raise ValueError(written)
        except ValueError:
            raise InvalidInput(f"{public_url(written)!r} is not a URL such as https://host/path.") from None
        values = [url.user or "", url.password or "", *url.query.values()]
        as_sent = [pair.partition("=")[2] for pair in url.raw_query_string.split("&")]
        self.add(*values, *(quote(value, safe="") for value in values), *as_sent, basic_credentials(url))
        return url

    def add(self, *values: str) -> None:
        # A server that echoes a credential tends to drop its scheme, as in "Bearer".
        self._values.update(values, *(value.split()[-1:] for value in values))

    def hide(self, message: str) -> str:
        for value in sorted(self._values, key=len, reverse=True):
            if len(value) >= 4:
                message = message.replace(value, "***")
        return message

    def _variable(self, match: re.Match[str]) -> str:
        value = os.environ.get(match[1], "").strip()
        if not value:
            raise InvalidInput(f"The configuration needs the environment variable {match[1]}; set it.")
        self.add(value)
        return value


def basic_credentials(url: URL) -> str:
    """The user and password of an address as HTTP's Basic scheme sends them, or "" without any."""
    if url.user is None and url.password is None:
        return ""
    return base64.b64encode(f"{url.user or ''}:{url.password or ''}".encode()).decode()
