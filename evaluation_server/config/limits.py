"""The [limits] section."""

from pydantic import PositiveInt

from evaluation_server.config.base import Section
from evaluation_server.domain.errors import LimitExceeded


class Limits(Section):
    message_bytes: PositiveInt = 32 * 2**20
    text_characters: PositiveInt = 1_000_000
    references: PositiveInt = 1000
    retrieved_chunks: PositiveInt = 10_000
    dataset_passages: PositiveInt = 10_000_000
    dataset_questions: PositiveInt = 10_000_000
    dataset_bytes: PositiveInt = 20 * 2**30
    tenant_bytes: PositiveInt = 100 * 2**30
    concurrency: PositiveInt = 256
    running_tasks: PositiveInt = 8
    queued_tasks: PositiveInt = 1000
    watchers: PositiveInt = 1000

    def check(self, limit: str, amount: int, subject: str) -> None:
        allowed = getattr(self, limit)
        if amount > allowed:
            raise LimitExceeded(
                f"{subject} is {amount:,}, over the limit of {allowed:,}. "
                f"The server's operator can raise limits.{limit}."
            )
