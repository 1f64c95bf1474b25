"""What the environment says about outgoing HTTP: the proxy to use and the certificates to trust."""

import functools
import os
import ssl
import urllib.request
from contextlib import suppress
from ipaddress import ip_address, ip_network
from typing import NamedTuple

import certifi
from yarl import URL

from evaluation_server.domain.errors import BackendError

_THIS_MACHINE = ("127.0.0.0/8", "::1", "0.0.0.0")


class Trust(NamedTuple):
    context: ssl.SSLContext
    # Why no certificate can be verified. Plain HTTP still works.
    problem: str = ""


def trusted_certificates() -> Trust:
    """SSL_CERT_FILE and SSL_CERT_DIR if one is set, and otherwise the system's store and Mozilla's list."""
    return _load(os.environ.get("SSL_CERT_FILE") or None, os.environ.get("SSL_CERT_DIR") or None)


@functools.cache
def _load(file: str | None, folder: str | None) -> Trust:
    try:
        context = ssl.create_default_context(cafile=file, capath=folder)
    except OSError as error:
        problem = f"SSL_CERT_FILE names {file}, which cannot be read: {error.strerror}. Correct or unset it."
        return Trust(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), problem)
    if not (file or folder):
        context.load_verify_locations(certifi.where())
    return Trust(context)


def proxy_for(scheme: str, host: str | None) -> URL | None:
    """A proxy from the environment is for other machines. aiohttp's own look-up would also read .netrc."""
    proxies = urllib.request.getproxies()
    variable = scheme if scheme in proxies else "all"
    if not host or variable not in proxies or _is_direct(host, proxies.get("no", "")):
        return None
    with suppress(ValueError):
        proxy = URL(proxies[variable] if "://" in proxies[variable] else f"http://{proxies[variable]}")
        if proxy.scheme in ("http", "https") and proxy.host:
            return proxy
    raise BackendError(
        f"{variable}_proxy does not name an HTTP proxy, and SOCKS is not supported. "
        f"Set {scheme}_proxy to an address such as http://HOST:PORT, or add {host} to no_proxy."
    )


def _is_direct(host: str, no_proxy: str) -> bool:
    for network in (*_THIS_MACHINE, *no_proxy.split(",")):
        with suppress(ValueError):
            if ip_address(host) in ip_network(network.strip(), strict=False):
                return True
    return host == "localhost" or bool(urllib.request.proxy_bypass(host))
