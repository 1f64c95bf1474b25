"""The settings of the built-in backend."""

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, ClassVar, Literal

from evaluation_server.config.models import ModelConfig
from evaluation_server.domain.backend import Query
from evaluation_server.systems.hosted import Host, HostedSection

if TYPE_CHECKING:
    from ragmeter.backend.servicer import BackendServicer


class BuiltinSection(HostedSection):
    is_asked_directly: ClassVar[bool] = True

    kind: Literal["builtin"] = "builtin"

    @property
    def location(self) -> str:
        return self.kind

    def location_in(self, host: Host) -> str:
        """The built-in backends of two data folders are two systems, even under the same path."""
        return f"the built-in backend of data folder {host.folder_id()}"

    def endpoint_of(self, query: Query, models: Mapping[str, ModelConfig]) -> Hashable:
        """Its model's, so that a question waits outside its latency, and in one line with a judge."""
        used = (name for name in (query.chat_model_id, query.rerank_model_id) if name in models)
        return next((models[name].endpoint(name) for name in used), query.knowledge_base_id)

    def serve(self, host: Host) -> "BackendServicer":
        from evaluation_server.systems.builtin.backend import BuiltinBackend

        settings = host.settings
        return BuiltinBackend(
            host.folder / "builtin", settings.models, settings.knowledge_bases, host.dictionary
        )
