"""The judge that the engine is given."""

import asyncio
import math
from collections.abc import Collection, Mapping

from evaluation_server.config.settings import Settings
from evaluation_server.domain.dataset import Question
from evaluation_server.domain.errors import BackendError, InvalidInput, Unavailable
from evaluation_server.domain.judge import Assessment
from evaluation_server.domain.pair import Output, Verdict
from evaluation_server.domain.store import VerdictCache
from evaluation_server.judge import prompts
from evaluation_server.judge.asking import Asker, Session
from evaluation_server.judge.measures import MEASURES, Measure, for_rubric
from evaluation_server.judge.models import JudgeModels
from evaluation_server.judge.prompt import digest
from evaluation_server.metrics import catalog

# The address is left out, so that a judge can move without making earlier results incomparable.
_DECIDE_SCORES = {"extra_body", "query_prefix", "onnx_file", "pooling"}


class ModelJudge:
    def __init__(self, settings: Settings, cache: VerdictCache) -> None:
        rubrics = settings.judge.rubrics
        if taken := [name for name in rubrics if not catalog.is_free(name)]:
            raise InvalidInput(
                f"Rename the rubric {taken[0]!r} in ragmeter.toml: a name has lower-case letters, digits and "
                "underscores, starts with a letter, and is not that of a built-in metric or set."
            )
        self.rubrics: Collection[str] = rubrics.keys()
        self.concurrency = settings.judge.concurrency
        self._measures = MEASURES | {name: for_rubric(rubric) for name, rubric in rubrics.items()}
        self._models = JudgeModels(settings)
        self._slots = asyncio.Semaphore(self.concurrency)
        self._cache = cache

    def signature(self, metric: str) -> str:
        measure = self._measures[metric]
        config = self._models.require(measure.model_type, f"The metric {metric}")
        asked = [(prompt.instructions, self._models.settings.temperature) for prompt in measure.prompts]
        setup = digest(
            prompts.VERSION, asked, sorted(measure.needs), config.model_dump(include=_DECIDE_SCORES)
        )
        return f"{config.model} {setup[:12]}"

    def assessor(self, tenant: str, has_worked: bool) -> "ModelAssessor":
        return ModelAssessor(
            self._measures, Session(self._models, self._slots, self._cache, tenant, has_worked)
        )

    async def close(self) -> None:
        await self._models.close()


class ModelAssessor:
    def __init__(self, measures: Mapping[str, Measure], session: Session) -> None:
        self._measures = measures
        self._session = session

    async def assess(self, metric: str, question: Question, output: Output) -> Assessment:
        measure, asker = self._measures[metric], Asker(self._session)
        try:
            findings = await measure.apply(asker, question, output)
        # A local embedding model finds faults in its settings only when it is loaded.
        except (BackendError, Unavailable, InvalidInput) as error:
            return Assessment(error=str(error), usage=asker.usage)
        value = math.fsum(finding.value for finding in findings) / len(findings) if findings else None
        verdicts = tuple(Verdict(metric, *finding) for finding in findings)
        return Assessment(value, measure.group, verdicts, usage=asker.usage)
