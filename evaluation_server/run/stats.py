"""What this process has done, for monitoring."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Stats:
    tasks_ended: Counter[str] = field(default_factory=Counter)
    pairs: Counter[str] = field(default_factory=Counter)
    backend_seconds: float = 0.0
    failed_deletes: int = 0
    running_tasks: int = 0
    queued_tasks: int = 0
    watchers: int = 0
