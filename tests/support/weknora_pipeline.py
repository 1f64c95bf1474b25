"""How the WeKnora stand-in indexes, searches and chats. It calls the models that were registered with it."""

import json
import math
import uuid

import httpx

from tests.support.model_server import words

VECTOR, KEYWORD = 0, 1
_http = httpx.Client(trust_env=False, timeout=60)


class ModelFailure(Exception):
    pass


def cosine(left, right):
    return sum(a * b for a, b in zip(left, right, strict=True)) / math.hypot(*left) / math.hypot(*right)


def event(kind, content="", done=False, **more):
    return {"response_type": kind, "content": content, "done": done} | more


class Pipeline:
    def __init__(self, models, bases, documents):
        self._models, self._bases, self._documents = models, bases, documents

    def index(self, document):
        base = self._bases[document["knowledge_base_id"]]
        dense = base["indexing_strategy"]["vector_enabled"]
        if base["embedding_model_id"] not in self._models:
            document["parse_status"] = "processing"
            return
        size, text = base["chunking_config"]["chunk_size"] or 512, document["text"]
        pieces = [text[start : start + size] for start in range(0, len(text), size)]
        try:
            chunks = [
                (str(uuid.uuid4()), piece, self._embed(base, piece) if dense else None) for piece in pieces
            ]
        except ModelFailure as error:
            document.update(parse_status="failed", error_message=str(error))
        else:
            document.update(chunks=chunks, parse_status="completed", enable_status="enabled")

    def search(self, base, request):
        """Like WeKnora's keyword indexes, it takes no notice of keyword_threshold."""
        query, indexes = request["query_text"], base["indexing_strategy"]
        dense = indexes["vector_enabled"] and not request.get("disable_vector_match")
        target = self._embed(base, query) if dense else None
        by_vector, by_keyword = [], []
        for document in list(self._documents.values()):
            for chunk_id, text, vector in document.get("chunks", ()):
                hit = {"id": chunk_id, "content": text, "metadata": document["metadata"]}
                if document["knowledge_base_id"] != base["id"]:
                    continue
                if dense and (score := cosine(target, vector)) >= request.get("vector_threshold", 0):
                    by_vector.append(hit | {"score": score, "match_type": VECTOR})
                if indexes["keyword_enabled"] and (score := len(set(words(query)) & set(words(text)))):
                    by_keyword.append(hit | {"score": score, "match_type": KEYWORD})
        hits = _fused(by_vector, by_keyword) if by_vector and by_keyword else by_vector + by_keyword
        return _best_first(hits)[: request.get("match_count") or 50]

    def chat(self, base, agent, query, language):
        yield event("agent_query", done=True, assistant_message_id=str(uuid.uuid4()))
        try:
            yield from self._answer(base, agent, query, language)
        except ModelFailure as error:
            yield event(
                "error", str(error), True, data={"error": str(error), "stage": "knowledge_qa_execution"}
            )
        else:
            yield event("complete", done=True)

    def _answer(self, base, agent, query, language):
        any_chat = next(key for key, model in self._models.items() if model["type"] == "KnowledgeQA")
        model = agent.get("model_id", any_chat)
        if model not in self._models:
            raise ModelFailure(f"configured chat model {model} is unavailable for agent")
        request = {
            "query_text": query,
            "match_count": agent.get("embedding_top_k") or 10,
            "vector_threshold": agent.get("vector_threshold") or 0.5,
        }
        try:
            found = self.search(base, request)
        except ModelFailure:
            found = self.search(base, request | {"disable_vector_match": True})
        distinct = {hit["content"].strip(): hit for hit in reversed(found)}
        kept = _best_first(self._rerank(agent, query, list(distinct.values())))[
            : agent.get("rerank_top_k") or 5
        ]
        yield event("tool_result", data={"count": len(kept), "candidate_count": 0 if kept else len(found)})
        if not kept:
            yield event(
                "answer", agent.get("fallback_response") or "Sorry, I am unable to answer this question."
            )
            return
        # As with Redis, where only the copy under data keeps how each hit was found.
        relayed = [hit | {"match_type": VECTOR} for hit in kept]
        yield event("references", knowledge_references=relayed, data={"references": kept})
        prompt = agent.get("system_prompt") or f"ALWAYS respond in {language}"
        asked = (agent.get("context_template") or "{{query}}").replace("{{query}}", query)
        body = {
            "messages": [{"role": "system", "content": prompt}, {"role": "user", "content": asked}],
            "max_completion_tokens": agent.get("max_completion_tokens") or 2048,
        }
        if agent.get("temperature"):
            body["temperature"] = agent["temperature"]
        for line in self._call(model, "chat/completions", body).text.split("\n"):
            if line.startswith("data: {"):
                yield event("answer", json.loads(line[6:])["choices"][0]["delta"].get("content", ""))
        yield event("answer", done=True)

    def _rerank(self, agent, query, hits):
        model = agent.get("rerank_model_id")
        if not model or not hits:
            return hits
        if model not in self._models:
            raise ModelFailure("model not found")
        try:
            reply = self._call(
                model, "rerank", {"query": query, "documents": [hit["content"] for hit in hits]}
            )
        except ModelFailure:
            return hits
        kept = []
        for result in reply.json()["results"]:
            hit, score = hits[result["index"]], result["relevance_score"]
            if score >= agent.get("rerank_threshold", 0):
                marks = {"base_score": f"{hit['score']:.4f}", "model_score": f"{score:.4f}"}
                combined = min(1, 0.6 * score + 0.3 * hit["score"] + 0.1)
                kept.append(hit | {"score": combined, "metadata": (hit["metadata"] or {}) | marks})
        return kept

    def _embed(self, base, text):
        return self._call(base["embedding_model_id"], "embeddings", {"input": [text]}).json()["data"][0][
            "embedding"
        ]

    def _call(self, model, path, body):
        try:
            response = _http.post(f"{self._models[model]['parameters']['base_url']}/{path}", json=body)
        except httpx.HTTPError:
            raise ModelFailure("unexpected EOF") from None
        if not response.is_success:
            start = (
                "EmbedBatch API error: Http Status"
                if path == "embeddings"
                else "API request failed with status"
            )
            raise ModelFailure(f"{start} {response.status_code}: {response.text}")
        return response


def _best_first(hits):
    return sorted(hits, key=lambda hit: -hit["score"])


def _fused(by_vector, by_keyword):
    fused = {}
    for weight, hits in ((0.7, by_vector), (0.3, by_keyword)):
        for rank, hit in enumerate(_best_first(hits), 1):
            fused.setdefault(hit["id"], hit | {"score": 0})["score"] += weight / (60 + rank)
    return list(fused.values())
