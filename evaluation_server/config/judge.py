"""The [judge] section."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from evaluation_server.config.base import Seconds, Section
from evaluation_server.config.models import ModelConfig
from evaluation_server.support.retry import Retry

Input = Literal["question", "answer", "references", "contexts"]
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Rubric(Section):
    criteria: Words
    inputs: tuple[Input, ...] = Field(default=("question", "answer"), min_length=1)
    # From worst to best, evenly spaced from 0 to 1.
    levels: tuple[Words, ...] = Field(
        default=("The criteria are not met.", "The criteria are met."), min_length=2, max_length=11
    )


class JudgeSettings(Section):
    # Names under [judge.models] or [models]. Neither has a default, so no text is sent unasked.
    model: str = ""
    embedding_model: str = ""
    # Unlike those under [models], these are not offered to the built-in backend.
    models: dict[str, ModelConfig] = Field(default_factory=dict)
    rubrics: dict[str, Rubric] = Field(default_factory=dict)

    concurrency: int = Field(default=8, ge=1, le=1024)
    attempts: int = Field(default=4, ge=1, le=20)
    retry_delay: Seconds = 0.5
    # Unset, the model's own.
    timeout: Seconds | None = None
    max_tokens: int = Field(default=4096, ge=1)
    temperature: float = Field(default=0.0, ge=0, allow_inf_nan=False)

    @property
    def retry(self) -> Retry:
        return Retry(self.attempts, self.retry_delay)
