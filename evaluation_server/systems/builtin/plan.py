"""Decides how a question is handled, and refuses parameters that would have no effect."""

import math

from msgspec import Struct

from evaluation_server.domain.backend import Params, Query
from evaluation_server.domain.errors import InvalidInput
from evaluation_server.systems.builtin.prompt import check_template
from evaluation_server.systems.builtin.storage import BaseSettings

EXTRACTIVE = "extractive"
_MODES = ("keyword", "dense", "hybrid")


class Plan(Struct, frozen=True):
    mode: str
    search_top_k: int
    final_top_k: int
    params: Params


def plan_for(query: Query, base: BaseSettings) -> Plan:
    params = query.params
    mode = _mode(params, base)
    _check_values(params, base)
    _check_effect(query, mode)
    top_k = params.top_k or 10
    search_top_k = params.search_top_k or (max(top_k, 30) if query.rerank_model_id else top_k)
    final_top_k = (params.rerank_top_k or top_k) if query.rerank_model_id else search_top_k
    return Plan(mode, search_top_k, min(final_top_k, params.top_k or final_top_k), params)


def _mode(params: Params, base: BaseSettings) -> str:
    mode = params.search_mode
    if mode is None:
        return "hybrid" if base.embedding_model_id else "keyword"
    if mode not in _MODES:
        raise InvalidInput(f'search_mode is "{mode}"; use one of {", ".join(_MODES)}.')
    if mode != "keyword" and not base.embedding_model_id:
        raise InvalidInput(
            f'search_mode "{mode}" needs an embedding model. Declare one under [models] in ragmeter.toml.'
        )
    return mode


def _check_values(params: Params, base: BaseSettings) -> None:
    lowest = dict.fromkeys(["top_k", "search_top_k", "rerank_top_k", "max_tokens"], 1) | {"temperature": 0}
    for name in (*lowest, "vector_threshold", "keyword_threshold", "rerank_threshold"):
        if (value := getattr(params, name)) is None:
            continue
        if not math.isfinite(value):
            raise InvalidInput(f"{name} is {value}; give a finite number.")
        if value < lowest.get(name, value):
            raise InvalidInput(f"{name} is {value}; give at least {lowest[name]}.")
    for name, indexed in (("chunk_size", base.chunk_size), ("chunk_overlap", base.chunk_overlap or 0)):
        if getattr(params, name) not in (None, indexed):
            raise InvalidInput(f"{name} differs from the one that this knowledge base was indexed with.")
    if params.context_template is not None:
        check_template(params.context_template)


def _check_effect(query: Query, mode: str) -> None:
    params = query.params
    generates = query.chat_model_id not in ("", EXTRACTIVE)
    needs = [
        ("vector_threshold", mode != "keyword", "dense or hybrid search"),
        ("keyword_threshold", mode != "dense", "keyword or hybrid search"),
        ("rerank_top_k", query.rerank_model_id, "a rerank model"),
        ("rerank_threshold", query.rerank_model_id, "a rerank model"),
        ("fallback_answer", query.chat_model_id, "a chat model"),
    ]
    # Nothing else is random, so any seed and a temperature of 0 hold as they are.
    for name in (
        "prompt",
        "context_template",
        "max_tokens",
        *(["temperature"] if params.temperature else []),
    ):
        needs.append((name, generates, "a chat model from [models] in ragmeter.toml"))
    for name, met, need in needs:
        if getattr(params, name) is not None and not met:
            raise InvalidInput(f"{name} has no effect without {need}. Choose that, or leave {name} out.")
