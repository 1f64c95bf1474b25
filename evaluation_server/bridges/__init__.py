"""Serve the backend contracts on behalf of HTTP endpoints, Python code and WeKnora."""

from typing import TYPE_CHECKING

from evaluation_server.config.bridges import HttpBackend, PythonBackend, WeKnoraBackend

if TYPE_CHECKING:
    from ragmeter.backend.servicer import BackendServicer


def build(config: HttpBackend | PythonBackend | WeKnoraBackend) -> "BackendServicer":
    """Contacts nothing. Raises InvalidInput for settings that cannot work."""
    if isinstance(config, HttpBackend):
        from evaluation_server.bridges.http.bridge import HttpBridge

        return HttpBridge(config)
    if isinstance(config, PythonBackend):
        from evaluation_server.bridges.python import load

        return load(config.target)
    from evaluation_server.bridges.weknora.bridge import WeKnoraBridge

    return WeKnoraBridge(config)
