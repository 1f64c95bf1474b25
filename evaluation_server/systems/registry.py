"""Every kind of system, as the `kind` of a [backends.NAME] section names it."""

import pkgutil
from typing import Any

from evaluation_server.config.base import BackendSection

# The section of each, which knows how to serve it. A module is imported only when its kind is used.
SYSTEMS = {
    "grpc": "evaluation_server.config.connections:GrpcBackend",
    "http": "evaluation_server.systems.http.section:HttpBackend",
    "python": "evaluation_server.systems.python:PythonBackend",
    "weknora": "evaluation_server.systems.weknora.section:WeKnoraBackend",
    "builtin": "evaluation_server.systems.builtin.section:BuiltinSection",
}


def section_of(values: Any) -> BackendSection:
    """Checks a section as its kind asks. Without a kind, a `url` means "http" and a `target` "python"."""
    if isinstance(values, BackendSection):
        return values
    if not isinstance(values, dict):
        raise ValueError("this must be a section of settings")
    kind = values.get("kind", "http" if "url" in values else "python" if "target" in values else "grpc")
    if not isinstance(kind, str) or kind not in SYSTEMS:
        *others, last = (f'"{name}"' for name in SYSTEMS)
        raise ValueError(f"kind must be {', '.join(others)} or {last}")
    section: type[BackendSection] = pkgutil.resolve_name(SYSTEMS[kind])
    return section.model_validate(values)
