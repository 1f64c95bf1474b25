"""A question's parameters as WeKnora's, refusing those that it would ignore or replace."""

from typing import Any

from evaluation_server.domain.errors import InvalidInput
from ragmeter.backend.inputs import inputs_of
from ragmeter.backend.v1 import session_pb2

# What WeKnora's own evaluation uses. An agent's defaults differ from these.
_DEFAULTS = {
    "search_top_k": 30,
    "vector_threshold": 0.2,
    "keyword_threshold": 0.3,
    "rerank_threshold": 0.3,
    "temperature": 0.3,
}
_CHAT_ONLY = {
    "prompt": "system_prompt",
    "context_template": "context_template",
    "max_tokens": "max_completion_tokens",
    "fallback_answer": "fallback_response",
}
_MOST_HITS = 500
# WeKnora reads a zero threshold or temperature as "unset".
_NEARLY_ZERO = 1e-9


class Settings:
    def __init__(self, request: session_pb2.KnowledgeQARequest) -> None:
        self._request = request
        self.given = inputs_of(request)
        self._values = _DEFAULTS | self.given
        if problem := self._problem():
            raise InvalidInput(f"WeKnora cannot honour these parameters: {problem}.")

    def search(self) -> dict[str, Any]:
        return {
            "query_text": self._request.question.strip(),
            "match_count": self._values["search_top_k"],
            "skip_context_enrichment": True,
            **self._thresholds(),
        }

    def agent(self) -> dict[str, Any]:
        """Search, rerank, answer: no rewriting, history or citation tags."""
        request, values = self._request, self._values
        hits = values["search_top_k"]
        return {
            "agent_mode": "quick-answer",
            "model_id": request.chat_model_id,
            "rerank_model_id": request.rerank_model_id,
            "kb_selection_mode": "selected",
            "knowledge_bases": [request.knowledge_base_id],
            "embedding_top_k": hits,
            "rerank_top_k": values.get("rerank_top_k" if request.rerank_model_id else "top_k", hits),
            "rerank_threshold": values["rerank_threshold"],
            "temperature": values["temperature"] or _NEARLY_ZERO,
            "fallback_strategy": "fixed",
            "enable_rewrite": False,
            "enable_query_expansion": False,
            "multi_turn_enabled": False,
            "citation_enabled": False,
            "memory_enabled": False,
            **self._thresholds(),
            **{theirs: values[ours] for ours, theirs in _CHAT_ONLY.items() if ours in values},
        }

    def _thresholds(self) -> dict[str, float]:
        return {
            name: self._values[name] or _NEARLY_ZERO for name in ("vector_threshold", "keyword_threshold")
        }

    def _problem(self) -> str | None:
        given = self.given
        if "seed" in given:
            return "it passes no seed to the chat model"
        if self._values["search_top_k"] > _MOST_HITS:
            return f"its search returns at most {_MOST_HITS} chunks"
        for name in ("vector_threshold", "keyword_threshold", "temperature"):
            if given.get(name, 0) < 0:
                return f"{name} cannot be negative"
        for name in ("search_top_k", "rerank_top_k", *_CHAT_ONLY):
            if name in given and (given[name] == "" or (isinstance(given[name], int) and given[name] < 1)):
                return f"it would replace a {name} of {given[name]!r} with its own default"
        if "rerank_threshold" in given and not self._request.rerank_model_id:
            return "rerank_threshold needs a rerank model"
        if "{{query}}" not in given.get("context_template", "{{query}}"):
            return "context_template must hold {{query}}, where the question goes"
        return None if self._request.chat_model_id else self._chatless_problem()

    def _chatless_problem(self) -> str | None:
        if self._request.rerank_model_id:
            return "it reranks only in a chat, so choose a chat model, or the rerank model none"
        unused = [name for name in ("temperature", *_CHAT_ONLY) if name in self.given]
        return f"{unused[0]} needs a chat model" if unused else None
