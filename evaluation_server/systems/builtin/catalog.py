"""The declared models, and their clients."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, TypeVar, cast

from evaluation_server.config.models import ModelConfig
from evaluation_server.domain.backend import Model, ModelType
from evaluation_server.domain.errors import InvalidInput, Reason
from evaluation_server.systems.builtin.plan import EXTRACTIVE

if TYPE_CHECKING:
    from evaluation_server.models.endpoint import Endpoint
    from evaluation_server.models.vectors import Embedder

Client = TypeVar("Client", bound="Endpoint | Embedder")


class Catalog:
    def __init__(self, configs: Mapping[str, ModelConfig]) -> None:
        if reserved := configs.keys() & {"", "none", EXTRACTIVE}:
            raise InvalidInput(f'The model name "{min(reserved)}" is reserved; rename it in ragmeter.toml.')
        self._configs = configs
        self._clients: dict[str, Endpoint | Embedder] = {}
        self.models = [
            Model(name, config.type, config.default, config.revision) for name, config in configs.items()
        ]
        self.models.append(Model(EXTRACTIVE, "chat", all(model.type != "chat" for model in self.models)))
        for kind in {model.type for model in self.models}:
            defaults = [model.id for model in self.models if model.type == kind and model.is_default]
            if len(defaults) > 1:
                raise InvalidInput(
                    f"The {kind} models {' and '.join(defaults)} each have default = true "
                    "in ragmeter.toml; keep one."
                )

    def check(self, name: str, kind: ModelType) -> None:
        """An empty name, which means no model, passes."""
        known = [model.id for model in self.models if model.type == kind]
        if name and name not in known:
            raise InvalidInput(
                f'The built-in backend has no {kind} model "{name}"; it has {", ".join(known) or "none"}. '
                "Declare models under [models] in ragmeter.toml.",
                Reason.MODEL_NOT_FOUND,
            )

    def client(self, name: str, kind: ModelType, create: Callable[[str, ModelConfig], Client]) -> Client:
        self.check(name, kind)
        if name not in self._clients:
            self._clients[name] = create(name, self._configs[name])
        return cast("Client", self._clients[name])

    async def close(self) -> None:
        while self._clients:
            await self._clients.popitem()[1].close()
