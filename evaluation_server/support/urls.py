"""The address of an HTTP system as tasks keep and show it: `[PRESET+]URL`, with its secrets hidden."""

import hashlib
import re
from urllib.parse import unquote_plus

from evaluation_server.support.secrets import public_url

HIDDEN = "***"

_URL = re.compile(
    r"(?:(?P<preset>[\w-]+)\+)?(?P<url>(?P<host>https?://[^/?#]*)(?P<path>[^?#]*)\??(?P<query>[^#]*))", re.I
)
_SECRET_NAME = re.compile(
    "key|token|secret|pass|pw|auth|sig|cred|code|sess|sid|jwt|cookie|user|login|pin$|otp|access|bearer|hash"
    "|nonce|ticket|appid|app_id|client",
    re.IGNORECASE,
)
# Lower-case words and short numbers, such as `hybrid`, `0.5`, `bm25` or `gpt-4o-mini`, or a `${NAME}`.
_WORD = "(?:[a-z]{1,12}|[a-z0-9]{1,4})"
_PLAIN = re.compile(rf"{_WORD}(?:[-_.,]{_WORD}){{0,3}}|True|False|\$\{{\w+\}}|")


def is_url(text: str) -> bool:
    return bool(_URL.match(text))


def split_preset(address: str) -> tuple[str | None, str]:
    """The preset that an address starts with, if any, and the URL after it."""
    match = _URL.match(address)
    return (match["preset"], address[match.start("url") :]) if match else (None, address)


def shown_url(url: str) -> str:
    """Without credentials, and with only those query values that are plainly settings.

    Three digits of a hash tell other values apart. A key gets none: a new key is no other system.
    """
    query = url.strip().partition("#")[0].partition("?")[2]
    shown = "&".join(map(_shown_parameter, filter(None, query.split("&"))))
    return f"{public_url(url)}?{shown}" if shown else public_url(url)


def url_parts(address: str) -> dict[str, str]:
    """The parts of a shown address by name, so that two can be compared. Empty for anything else."""
    if not (match := _URL.match(address)):
        return {}
    parts = {"preset": match["preset"] or "", "url host": match["host"], "url path": match["path"]}
    for name, _, value in (pair.partition("=") for pair in filter(None, match["query"].split("&"))):
        key = f"url ?{unquote_plus(name)}"
        parts[key] = ", ".join(filter(None, (parts.get(key), unquote_plus(value) or "(empty)")))
    return parts


def _shown_parameter(pair: str) -> str:
    name, equals, value = pair.partition("=")
    if not equals:
        return HIDDEN
    if _SECRET_NAME.search(unquote_plus(name).replace("keyword", "").replace("tokens", "")):
        return f"{name}={HIDDEN}"
    if _PLAIN.fullmatch(unquote_plus(value)):
        return pair
    return f"{name}={HIDDEN}{hashlib.sha256(value.encode(errors='replace')).hexdigest()[:3]}"
