"""A system in Python: an object of this process, or `module:object` from the user's code."""

import asyncio
import importlib
import operator
import sys
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from evaluation_server.domain.errors import InvalidInput
from evaluation_server.systems.hosted import Host, HostedSection
from evaluation_server.systems.isolation import isolated
from ragmeter.backend import Backend
from ragmeter.backend.calls import explain, shared_loop
from ragmeter.backend.servicer import BackendServicer


class PythonBackend(HostedSection):
    kind: Literal["python"] = "python"
    target: str

    @property
    def location(self) -> str:
        return self.target

    def serve(self, host: Host) -> BackendServicer:
        return load(self.target)


class ObjectBackend(HostedSection):
    """A system that the caller holds, which no settings file can name."""

    name: str
    servicer: Any = Field(repr=False)

    @property
    def location(self) -> str:
        return self.name

    def serve(self, host: Host) -> BackendServicer:
        servicer: BackendServicer = self.servicer
        return servicer


def load(target: str) -> BackendServicer:
    found = _find(target)
    try:
        return servicer_of(found)
    except (TypeError, ValueError) as error:
        raise InvalidInput(f"{target}: {error}") from None


def servicer_of(system: object, loop: asyncio.AbstractEventLoop | None = None) -> BackendServicer:
    """Async functions run on `loop`, or on one of their own: one that blocks must not stop the service."""
    servicer = system if isinstance(system, BackendServicer) else Backend(system)
    loop = loop or shared_loop()
    return servicer.on_loop(loop) if isinstance(servicer, Backend) else isolated(servicer, loop)


def _find(target: str) -> object:
    module_name, _, attribute = target.rpartition(":")
    if not module_name or not attribute:
        raise InvalidInput(f"{target!r} must have the form module:object, such as my_rag:ask.")
    folder = Path.cwd()
    if module_name.endswith(".py"):
        folder, module_name = Path(module_name).resolve().parent, Path(module_name).stem
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    try:
        module = importlib.import_module(module_name)
    except (Exception, SystemExit) as error:
        raise InvalidInput(f"Cannot import {module_name} from {folder}: {explain(error)}") from None
    try:
        return operator.attrgetter(attribute)(module)
    except AttributeError:
        place = getattr(module, "__file__", module_name)
        raise InvalidInput(f"{place} has no object named {attribute}.") from None
