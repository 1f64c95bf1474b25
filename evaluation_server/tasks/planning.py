"""Checks a request against the backend and the dataset, and freezes it into a spec."""

import asyncio
import math
from collections.abc import AsyncIterator
from dataclasses import dataclass

from msgspec.structs import asdict, replace

from evaluation_server.config.limits import Limits
from evaluation_server.domain.backend import (
    Backend,
    Backends,
    IndexSettings,
    ModelType,
    Offer,
    Params,
)
from evaluation_server.domain.dataset import SAMPLE_DATASET_ID, DatasetInfo
from evaluation_server.domain.errors import Conflict, InvalidInput, NotFound, Reason
from evaluation_server.domain.pair import PairResult
from evaluation_server.domain.task import Request, Spec, Task
from evaluation_server.run.scoring import Scoring
from evaluation_server.support.chunking import check_overlap
from evaluation_server.tasks.datasets import Library
from evaluation_server.tasks.intake import MOST_REPEATS
from evaluation_server.tasks.survey import Survey

DEFAULT_CONCURRENCY = 16

_NO_MODEL = "none"
_FINAL_LIST = 10
_LIST_TO_RERANK = 30
_SEARCH_MODES = ("keyword", "dense", "hybrid")
_AT_LEAST = {
    "top_k": 1,
    "search_top_k": 1,
    "rerank_top_k": 1,
    "max_tokens": 1,
    "chunk_size": 1,
    "chunk_overlap": 0,
    "temperature": 0,
}


@dataclass(frozen=True)
class Planner:
    """Knows what this process can evaluate, and how."""

    backends: Backends
    library: Library
    scoring: Scoring
    limits: Limits

    async def plan(self, tenant: str, request: Request) -> tuple[Spec, DatasetInfo, int]:
        """Also gives the number of pairs."""
        self._check_numbers(request)
        self.scoring.signature(request.metrics, "")
        name = request.backend or self.backends.default
        backend = await self.backends.get(tenant, name)
        offer = await backend.offer(tenant)
        in_place = request.in_place or not offer.ingest
        template = await _template(tenant, backend, request.knowledge_base_id)
        rerank_model_id = _choose(offer, "rerank", request.rerank_model_id)
        index = _in_place(request, offer, template) if in_place else _temporary(request, offer, template)
        params = replace(request.params, chunk_size=index.chunk_size, chunk_overlap=index.chunk_overlap)
        chat_model_id = _choose(offer, "chat", request.chat_model_id)
        # Last, so that a caller who has yet to upload it learns first of any other fault.
        dataset_id = request.dataset_id or SAMPLE_DATASET_ID
        dataset = await self.library.get(tenant, dataset_id)
        if dataset.without_text:
            raise InvalidInput(
                f"Dataset {dataset_id} has {dataset.without_text:,} questions without a text, "
                "so it serves only for rescoring. Download it, fill them in, and upload it."
            )
        if not in_place and not dataset.passages:
            raise InvalidInput(
                f"Dataset {dataset_id} has no passages to build a knowledge base from. "
                "Give it a corpus, or evaluate a system in place."
            )
        await self.library.keep(tenant, dataset_id)
        refusals = [*request.refusals, *filter(str.strip, [params.fallback_answer or ""])]
        survey = await self._survey(tenant, dataset, request, refusals)
        if survey.later_turns and not offer.history:
            raise InvalidInput(
                f"The dataset has conversations, and the backend {name!r} cannot take a history. "
                "Follow-up questions mean nothing without one: let it take one, or ask for first turns only.",
                Reason.HISTORY_NOT_SUPPORTED,
            )
        metrics = survey.metrics(request.metrics, is_run=True)
        spec = Spec(
            kind="run",
            signature=self.scoring.signature(metrics, dataset.hash, refusals, dataset.corpus_hash),
            concurrency=request.concurrency or self.default_concurrency,
            name=request.name,
            dataset_id=dataset_id,
            dataset_name=dataset.name,
            stored_dataset_id=dataset.id,
            backend=name,
            backend_location=backend.location,
            knowledge_base_id=request.knowledge_base_id,
            in_place=in_place,
            chat_model_id=chat_model_id,
            rerank_model_id=rerank_model_id,
            model_revisions=_revisions(offer, chat_model_id, rerank_model_id, index.embedding_model_id),
            index=index,
            params=_with_list_lengths(params, reranks=bool(rerank_model_id)),
            required=survey.required(self.scoring.metrics, request.metrics, is_run=True),
            repeats=survey.repeats,
            clusters=survey.clusters,
            staged=survey.repeats > 1 or (request.first_turns_only and dataset.later_turns > 0),
            tags=request.tags,
            commit=request.commit,
        )
        return spec, dataset, survey.pairs

    async def pairs(
        self, tenant: str, dataset: DatasetInfo, request: Request
    ) -> AsyncIterator[list[PairResult]]:
        """What a request has asked of a dataset, a page at a time."""
        repeats, taken = request.repeats or 1, 0
        async for page in self.library.questions(tenant, dataset):
            chosen = [one for one in page if not (request.first_turns_only and one.history)]
            chosen = chosen[: request.limit - taken] if request.limit else chosen
            yield [
                PairResult(number * repeats + repeat, question, repeat=repeat)
                for number, question in enumerate(chosen, taken)
                for repeat in range(repeats)
            ]
            if (taken := taken + len(chosen)) == request.limit > 0:
                return

    async def _survey(
        self, tenant: str, dataset: DatasetInfo, request: Request, refusals: list[str]
    ) -> Survey:
        most = min(dataset.questions, request.limit or dataset.questions) * request.repeats
        self.limits.check("dataset_questions", most, "With the repeats, the number of pairs")
        survey = Survey(refusals)
        async for page in self.pairs(tenant, dataset, request):
            await asyncio.to_thread(survey.add, page)
        if not survey.pairs:
            raise InvalidInput(
                "Every question of the dataset has a history, so there is no first turn to ask."
            )
        return survey

    @property
    def default_concurrency(self) -> int:
        return min(DEFAULT_CONCURRENCY, self.limits.concurrency)

    async def check_can_continue(self, task: Task) -> None:
        """Refuses when new results would not mean the same as those that the task has."""
        spec, was = task.spec, task.spec.signature
        # Another version of the tokenizer or the matcher is no obstacle: the stored pairs are scored again.
        current = replace(
            self.scoring.signature(was.metrics, was.dataset, was.refusals, was.corpus),
            tokenizer=was.tokenizer,
            matcher=was.matcher,
        )
        if spec.kind == "run":
            current = replace(current, dataset=(await self.library.get(task.tenant, spec.dataset_id)).hash)
        if changed := [part for part, value in asdict(current).items() if value != getattr(was, part)]:
            raise _changed(task, changed)
        if spec.kind == "run":
            await self._check_same_models(task)
            await self.library.keep(task.tenant, spec.dataset_id)

    async def _check_same_models(self, task: Task) -> None:
        backend, were = await self.backends.get(task.tenant, task.spec.backend), task.spec.model_revisions
        current = _revisions(await backend.offer(task.tenant), *were) if were else {}
        if changed := [name for name, revision in were.items() if current.get(name) != revision]:
            raise _changed(task, [f"model {name!r}" for name in changed])

    def _check_numbers(self, request: Request) -> None:
        for name in ("concurrency", "limit", "repeats"):
            if getattr(request, name) < 0:
                raise InvalidInput(f"{name} is negative. Give a positive number, or leave it out.")
        if request.repeats > MOST_REPEATS:
            raise InvalidInput(f"repeats is {request.repeats}. Give at most {MOST_REPEATS}.")
        self.limits.check("concurrency", request.concurrency, "The concurrency")
        for name, value in asdict(request.params).items():
            if isinstance(value, str):
                self.limits.check("text_characters", len(value), f"The length of params.{name}")
            elif value is not None and not math.isfinite(value):
                raise InvalidInput(f"params.{name} is {value}. Give a finite number.")
            elif value is not None and value < _AT_LEAST.get(name, value):
                raise InvalidInput(f"params.{name} is {value}. Give at least {_AT_LEAST[name]}.")
        if request.params.search_mode not in (None, *_SEARCH_MODES):
            raise InvalidInput(f"params.search_mode must be one of {', '.join(_SEARCH_MODES)}.")


def _changed(task: Task, parts: list[str]) -> Conflict:
    return Conflict(
        f"Task {task.id} cannot continue: its {' and '.join(parts)} changed since it started. "
        "Restore that, or start a new evaluation.",
        Reason.SIGNATURE_MISMATCH,
    )


def _revisions(offer: Offer, *model_ids: str) -> dict[str, str]:
    return {model.id: model.revision for model in offer.models if model.id in model_ids and model.revision}


def _choose(offer: Offer, kind: ModelType, requested: str) -> str:
    able = {"chat": offer.answer, "rerank": offer.rerank, "embedding": True}[kind]
    models = [model for model in offer.models if able and model.type == kind]
    if requested == _NO_MODEL or not (requested or models):
        return ""
    if not requested:
        return next((model.id for model in models if model.is_default), models[0].id)
    if all(model.id != requested for model in models) and not (kind == "chat" and offer.any_chat_model):
        remedy = f"Choose from: {', '.join(model.id for model in models)}." if models else "It lists none."
        raise NotFound(f"The backend has no {kind} model {requested!r}. {remedy}", Reason.MODEL_NOT_FOUND)
    return requested


async def _template(tenant: str, backend: Backend, knowledge_base_id: str) -> IndexSettings | None:
    if not knowledge_base_id:
        return None
    template = await backend.index_settings(tenant, knowledge_base_id)
    if template is None:
        raise NotFound(
            f"The backend has no knowledge base {knowledge_base_id!r}. Check the id, or leave it out.",
            Reason.KNOWLEDGE_BASE_NOT_FOUND,
        )
    return template


def _in_place(request: Request, offer: Offer, existing: IndexSettings | None) -> IndexSettings:
    params = request.params
    if request.embedding_model_id or params.chunk_size is not None or params.chunk_overlap is not None:
        raise InvalidInput(
            "A system that is evaluated in place keeps its own embedding model and chunks. "
            "Leave out the embedding model, chunk_size and chunk_overlap."
        )
    if offer.ingest and existing is None:
        raise InvalidInput("To evaluate this backend in place, name one of its knowledge bases.")
    return existing or IndexSettings()


def _temporary(request: Request, offer: Offer, template: IndexSettings | None) -> IndexSettings:
    index = template or IndexSettings()
    if request.embedding_model_id or template is None:
        index = replace(index, embedding_model_id=_choose(offer, "embedding", request.embedding_model_id))
    for name in ("chunk_size", "chunk_overlap"):
        if (value := getattr(request.params, name)) is not None:
            index = replace(index, **{name: value})
    if index.chunk_size and (index.chunk_overlap or 0) >= index.chunk_size:
        raise InvalidInput(
            f"chunk_overlap ({index.chunk_overlap}) must be less than chunk_size ({index.chunk_size})."
        )
    check_overlap(index.chunk_size, index.chunk_overlap)
    return index


def _with_list_lengths(params: Params, reranks: bool) -> Params:
    final = params.top_k or _FINAL_LIST
    if not reranks:
        return replace(params, search_top_k=params.search_top_k or final)
    kept = params.rerank_top_k or final
    return replace(params, rerank_top_k=kept, search_top_k=params.search_top_k or max(kept, _LIST_TO_RERANK))
