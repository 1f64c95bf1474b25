"""The settings of the built-in backend."""

from typing import TYPE_CHECKING, Literal

from evaluation_server.systems.hosted import Host, HostedSection

if TYPE_CHECKING:
    from ragmeter.backend.servicer import BackendServicer


class BuiltinSection(HostedSection):
    kind: Literal["builtin"] = "builtin"

    @property
    def location(self) -> str:
        return self.kind

    def location_in(self, host: Host) -> str:
        """The built-in backends of two data folders are two systems, even under the same path."""
        return f"the built-in backend of data folder {host.folder_id()}"

    def serve(self, host: Host) -> "BackendServicer":
        from evaluation_server.systems.builtin.backend import BuiltinBackend

        settings = host.settings
        return BuiltinBackend(
            host.folder / "builtin", settings.models, settings.knowledge_bases, host.dictionary
        )
