"""Resolves the settings that mix secrets with plain text."""

import base64
import logging
import re
from urllib.parse import quote

import httpx
from pydantic import SecretStr

from evaluation_server.config.base import Secrets
from evaluation_server.domain.errors import InvalidInput

# At INFO it logs each URL whole, with its password and query.
logging.getLogger("httpx").setLevel(logging.WARNING)


def expand(text: str, secrets: Secrets) -> str:
    """Fills in each `${NAME}`. Only those values become secrets."""
    return re.sub(r"\$\{\w+\}", lambda variable: secrets.reveal(SecretStr(variable[0])), text)


def reveal_url(setting: SecretStr, secrets: Secrets, shown: str) -> httpx.URL:
    """`shown` is what messages call the address."""
    problem = f"{shown!r} is not a URL such as https://host/path."
    try:
        url = httpx.URL(expand(setting.get_secret_value(), secrets).strip())
        is_web_address = url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) < 2**16
    except (httpx.InvalidURL, ValueError):
        raise InvalidInput(problem) from None
    if not is_web_address:
        raise InvalidInput(problem)
    values = [url.username, url.password, *(value for _, value in url.params.multi_items())]
    as_sent = [pair.partition("=")[2] for pair in url.query.decode().split("&")]
    basic = base64.b64encode(f"{url.username}:{url.password}".encode()).decode() if url.userinfo else ""
    for value in (*values, *(quote(value, safe="") for value in values), *as_sent, basic):
        secrets.reveal(SecretStr(value))
    return url
