"""The judge's models. Each client is made when it is first needed."""

from functools import cached_property
from typing import TYPE_CHECKING

from evaluation_server.config.models import ModelConfig
from evaluation_server.config.settings import Settings
from evaluation_server.domain.backend import ModelType
from evaluation_server.domain.errors import InvalidInput, Reason

if TYPE_CHECKING:
    from evaluation_server.metrics.judge.client import StructuredChat
    from evaluation_server.models.endpoint import Endpoint
    from evaluation_server.models.vectors import Embedder

_SETTING = {"chat": "model", "embedding": "embedding_model"}


class JudgeModels:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings.judge
        self._declared = settings.models | settings.judge.models
        self._open: list[Endpoint | Embedder] = []

    def require(self, kind: ModelType, user: str) -> ModelConfig:
        """Checks all that can be checked without a call. `user` is what needs the model."""
        setting = _SETTING[kind]
        if not getattr(self.settings, setting):
            raise InvalidInput(
                f"{user} needs a judge, and no {kind} model is named as one. Set {setting} under [judge] in "
                "the server's ragmeter.toml.",
                Reason.MODEL_NOT_FOUND,
            )
        return self.chat.model.config if kind == "chat" else self.embedder.config

    @cached_property
    def chat(self) -> "StructuredChat":
        from evaluation_server.metrics.judge.client import StructuredChat
        from evaluation_server.models.chat import ChatModel

        self._open.append(model := ChatModel(*self._chosen("chat")))
        return StructuredChat(model, self.settings)

    @cached_property
    def embedder(self) -> "Embedder":
        from evaluation_server.models.embedding import open_embedder

        self._open.append(embedder := open_embedder(*self._chosen("embedding")))
        return embedder

    async def close(self) -> None:
        while self._open:
            await self._open.pop().close()

    def _chosen(self, kind: ModelType) -> tuple[str, ModelConfig]:
        name = getattr(self.settings, _SETTING[kind])
        known = [other for other, config in self._declared.items() if config.type == kind]
        if name not in known:
            raise InvalidInput(
                f"The {kind} model {name!r} is not declared. Declared: {', '.join(known) or 'none'}. "
                "Declare it under [judge.models] in the server's ragmeter.toml.",
                Reason.MODEL_NOT_FOUND,
            )
        config = self._declared[name]
        changes = {"model": config.model or name, "timeout": self.settings.timeout or config.timeout}
        return name, config.model_copy(update=changes)
