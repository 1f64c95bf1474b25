"""How to ask the platforms that Ragmeter knows. What data cannot say of them is in platforms.py."""

from typing import Any, NamedTuple


class Preset(NamedTuple):
    # Where its API starts on the host, and where questions go from there.
    root: str
    path: str
    key_variable: str
    body: dict[str, Any]
    expressions: dict[str, str]
    key_header: str = "Authorization"


_MESSAGE = "choices[0].message"
_CHAT_BODY = {
    "model": "{{chat_model}}",
    "messages": "{{messages}}",
    "stream": True,
    "temperature": "{{temperature}}",
    "seed": "{{seed}}",
    "max_tokens": "{{max_tokens}}",
}
_CHAT = {
    "answer": f"not_null({_MESSAGE}.content, {_MESSAGE}.refusal)",
    "search": "",
    "error": "error || (choices[?finish_reason && contains("
    "['content_filter', 'error', 'abort', 'aborted', 'insufficient_system_resource'], finish_reason"
    ")].{finish_reason: finish_reason})",
}
_FILE_NAMES = "map(&not_null(name, source), metadata)"
_QUESTION_AND_ANSWER = 'join(`"\\n"`, [q, a][?@])'

PRESETS = {
    "openai": Preset(
        root="",
        path="/chat/completions",
        key_variable="OPENAI_COMPATIBLE_API_KEY",
        body=_CHAT_BODY | {"stream_options": {"include_usage": True}},
        expressions=_CHAT
        | {
            # OpenAI sends an empty `annotations` with every answer, so that is no empty list of sources.
            "retrieved": f"not_null({_MESSAGE}.not_null(context.citations, reference, sources), sources, "
            f"search_results, citations, {_MESSAGE}.annotations[].url_citation || `null`)",
            "chunk_id": f"(type(metadata) == 'array' && {_FILE_NAMES}) || "
            "not_null(filepath, document_name, id, url, title)",
            "chunk_text": "not_null(content, text, document, snippet, page_content)",
        },
    ),
    "open-webui": Preset(
        root="/api",
        path="/chat/completions",
        key_variable="OPEN_WEBUI_API_KEY",
        body=_CHAT_BODY | {"files": [{"type": "collection", "id": "{{knowledge_base_id}}"}]},
        expressions=_CHAT | {"retrieved": "sources", "chunk_id": _FILE_NAMES, "chunk_text": "document"},
    ),
    "dify": Preset(
        root="/v1",
        path="/chat-messages",
        key_variable="DIFY_API_KEY",
        # Agent apps only stream.
        body={
            "query": "{{question}}",
            "inputs": {},
            "response_mode": "streaming",
            "auto_generate_name": False,
        },
        expressions={
            "answer": "answer",
            "retrieved": "(message_end || metadata) && not_null(metadata.retriever_resources, `[]`)",
            "search": "",
            "error": "(event == 'error' && {status: status, code: code, message: message}) || "
            "(workflow_paused && 'the workflow waits for a person') || "
            "(workflow_finished && contains(['failed', 'stopped'], data.status) && "
            "(data.error || data.status))",
            "done": "event == 'message_end'",
            "chunk_id": "document_name",
            "chunk_text": "content",
        },
    ),
    "ragflow": Preset(
        root="/api/v1",
        path="/chat/completions",
        key_variable="RAGFLOW_API_KEY",
        # A stream lacks the citations that the server inserts.
        body={
            "messages": "{{messages}}",
            "stream": False,
            "store_history_messages": False,
            "pass_all_history_messages": True,
            "llm_id": "{{chat_model}}",
        },
        expressions={
            "answer": "data.answer",
            "retrieved": "data && not_null(data.reference.chunks, `[]`)",
            "search": "",
            "error": "(code != `0` && {code: code, message: message}) || "
            "(contains(data.answer || '', '**ERROR**') && data.answer)",
            "chunk_id": "document_name",
            "chunk_text": "content",
        },
    ),
    "lightrag": Preset(
        root="",
        path="/query/stream",
        key_variable="LIGHTRAG_API_KEY",
        key_header="X-API-Key",
        body={
            "query": "{{question}}",
            "conversation_history": "{{history}}",
            "chunk_top_k": "{{top_k}}",
            "stream": True,
            "include_references": True,
            "include_chunk_content": True,
            # This adds the line that ends the stream.
            "include_progress": True,
        },
        expressions={
            "answer": "response",
            "retrieved": "references",
            "search": "",
            # A search that truly finds nothing has another text, which ends in [no-context].
            "error": "error || (response == 'No relevant context found for the query.' && "
            "'LightRAG could not run the query. Its log has the cause, often a model that is down')",
            "chunk_id": "file_path",
            "chunk_text": "content",
        },
    ),
    "fastgpt": Preset(
        root="/api/v1",
        path="/chat/completions",
        key_variable="FASTGPT_API_KEY",
        # Only a whole reply tells of a node that failed.
        body={"messages": "{{messages}}", "chatId": "NO_RECORD_HISTORIES", "stream": False, "detail": True},
        expressions={
            "answer": f"type({_MESSAGE}.content) == 'array' && "
            f'join(`"\\n"`, {_MESSAGE}.content[].text.content) || {_MESSAGE}.content',
            "retrieved": "responseData[]"
            ".[quoteList, toolDetail[].quoteList[], pluginDetail[].quoteList[]][][]",
            "search": "",
            "error": "error || (code && code != `200` && {code: code, message: message}) || "
            "responseData[?moduleType == 'datasetSearchNode'].errorText",
            "chunk_id": "sourceName",
            "chunk_text": _QUESTION_AND_ANSWER,
        },
    ),
}
