"""What the sections of ragmeter.toml share."""

from abc import abstractmethod
from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Annotated

from pydantic import BaseModel, ConfigDict, Field

from evaluation_server.domain.backend import Query
from evaluation_server.support.retry import Retry

if TYPE_CHECKING:
    from evaluation_server.config.models import ModelConfig

Seconds = Annotated[float, Field(gt=0)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True, defer_build=True)


class BackendSection(Section):
    """Settings that every kind of backend has."""

    timeout: Seconds = 120.0
    ingest_timeout: Seconds = 6 * 3600.0
    attempts: int = Field(default=8, ge=1)
    retry_delay: Seconds = 0.1
    # The tenants that may use it. Unset, all may.
    tenants: tuple[str, ...] | None = None

    @property
    @abstractmethod
    def location(self) -> str:
        """Where the system is, without any secret. It tells apart two that were given the same name."""

    def endpoint_of(self, query: Query, models: "Mapping[str, ModelConfig]") -> Hashable:
        """What limits the rate of this question. Calls that share it are paced together."""
        return self.location, query.chat_model_id, query.rerank_model_id

    @property
    def retry(self) -> Retry:
        return Retry(self.attempts, self.retry_delay)
