"""The configured judge: its models, its rubrics, and the limit on calls that all tasks share."""

from evaluation_server.config.settings import Settings
from evaluation_server.domain.store import VerdictCache
from evaluation_server.metrics.judge.asking import Session
from evaluation_server.metrics.judge.metrics import for_rubric
from evaluation_server.metrics.judge.models import JudgeModels
from evaluation_server.support.fairness import FairSlots


class Judge:
    def __init__(self, settings: Settings, cache: VerdictCache) -> None:
        self.models = JudgeModels(settings)
        self.rubrics = [for_rubric(name, rubric) for name, rubric in settings.judge.rubrics.items()]
        self.concurrency = settings.judge.concurrency
        self._slots = FairSlots(self.concurrency)
        self._cache = cache

    def session(self, tenant: str, has_worked: bool, task_id: str = "") -> Session:
        """For one pass over a task. It stops calling a model that is down, or that has never worked."""
        return Session(
            self.models, self._slots, self._cache, tenant=tenant, has_worked=has_worked, task_id=task_id
        )
