"""The routes of the HTTP door, and what holds for all of them."""

from collections.abc import Awaitable, Callable
from importlib.resources import files
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from evaluation_server.api.http import weknora
from evaluation_server.api.http.gateway import Gateway
from evaluation_server.api.http.wire import CallFailed, Code
from ragmeter.connection import is_local

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


def new_site(gateway: Gateway, is_keyless: Callable[[], Awaitable[bool]]) -> web.Application:
    @web.middleware
    async def guarded(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            if _is_foreign(request) and await is_keyless():
                raise CallFailed(
                    Code.PERMISSION_DENIED,
                    "Without keys, the server answers only as localhost, and only to its own pages.",
                    reason="",
                )
            return await handler(request)
        except CallFailed as error:
            return web.json_response(error.body, status=error.status, headers=error.headers)

    async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(_HEADERS)

    async def index(_: web.Request) -> web.FileResponse:
        return web.FileResponse(assets / "index.html")

    site, theirs = web.Application(middlewares=[guarded]), weknora.WeKnoraApi(gateway)
    assets = Path(str(files("evaluation_server.reporting.html") / "assets"))
    site.on_response_prepare.append(add_headers)
    for path in (weknora.PATH, f"{weknora.PATH}/"):
        site.add_routes([web.post(path, theirs.start), web.get(path, theirs.read)])
    site.add_routes(
        [web.get("/", index), web.static("/assets", assets), web.post("/{service}/{method}", gateway.handle)]
    )
    return site


def _is_foreign(request: web.Request) -> bool:
    """Whether another site's page sent it, be it openly or through a host name that points here."""
    host = request.headers.get("Host", "").lower()
    has_port = host.rpartition(":")[2].isdigit()
    is_own_name = not host.startswith("unix:") and is_local(host if has_port else f"{host}:80")
    own = f"{request.scheme}://{host}"
    return not is_own_name or request.headers.get("Origin", own).lower() != own
