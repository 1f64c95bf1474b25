"""One question: a search for the list before reranking, then a chat for the final list and the answer."""

import time
from functools import partial
from typing import Any

from evaluation_server.domain.errors import InvalidInput
from evaluation_server.systems.weknora import knowledge_bases
from evaluation_server.systems.weknora.api import Api, base_path
from evaluation_server.systems.weknora.chat import chat
from evaluation_server.systems.weknora.hits import Hit, check_references, embedding_failed, to_chunks
from evaluation_server.systems.weknora.scratch import Scratch
from evaluation_server.systems.weknora.settings import Settings
from ragmeter.backend.v1 import session_pb2

# WeKnora's prompts say "respond in X", and an unknown tag becomes X as it is. No tag means Chinese.
_QUESTION_LANGUAGE = "the language of the question"
_UNREACHABLE_SCORE = 1e9


class Asker:
    def __init__(self, api: Api, scratch: Scratch, language: str | None) -> None:
        self._api = api
        self._scratch = scratch
        self._language = language or _QUESTION_LANGUAGE

    async def ask(self, request: session_pb2.KnowledgeQARequest) -> session_pb2.KnowledgeQAResponse:
        base_id = request.knowledge_base_id
        if not base_id:
            raise InvalidInput("To evaluate WeKnora in place, name one of its knowledge bases.")
        settings = Settings(request)
        await self._check_search_settings(base_id, settings)
        started = time.perf_counter()
        searched = await self._search(base_id, settings.search())
        response = session_pb2.KnowledgeQAResponse(search=to_chunks(searched))
        response.stage_latency_ms["search"] = (time.perf_counter() - started) * 1000
        if not request.chat_model_id:
            return response

        reranked = bool(request.rerank_model_id)
        body = {"query": request.question, "knowledge_base_ids": [base_id]}
        check = partial(check_references, searched=searched, reranked=reranked)
        async with self._scratch.conversation(base_id, settings.agent()) as talk:
            started = time.perf_counter()
            transcript = await chat(self._api, talk, body, self._language, check)
            response.stage_latency_ms["chat"] = (time.perf_counter() - started) * 1000
        if searched and not transcript.references and not transcript.rejected:
            raise embedding_failed()
        (response.rerank if reranked else response.search).CopyFrom(to_chunks(transcript.references))
        response.answer = "".join(transcript.answer)
        return response

    async def _check_search_settings(self, base_id: str, settings: Settings) -> None:
        if wanted := settings.given.get("search_mode"):
            mode = (await knowledge_bases.get(self._api, base_id)).search_mode
            if wanted != mode:
                raise InvalidInput(
                    f"WeKnora searches all indexes of a knowledge base, which makes this one {mode}. "
                    f"For {wanted} search, name a template knowledge base with only that index."
                )
        if settings.given.get("keyword_threshold"):
            probe = {"keyword_threshold": _UNREACHABLE_SCORE, "disable_vector_match": True}
            if await self._search(base_id, settings.search() | probe):
                raise InvalidInput("This WeKnora's keyword index ignores keyword_threshold; leave it unset.")

    async def _search(self, base_id: str, body: dict[str, Any]) -> list[Hit]:
        return await self._api.many(Hit, "POST", f"{base_path(base_id)}/hybrid-search", body)
