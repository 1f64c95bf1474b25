"""Stand-ins for platforms that the tests cannot install. Each answers every question alike."""

import uuid

from tests.systems.web import WebServer, events, refusal

KEY = "the-right-key"
CHUNKS = {"warranty.md": "The warranty lasts two years.", "shipping.md": "We ship on weekdays."}
PIECES = ("Two", " years.")
ANSWER = "".join(PIECES)
EXPECTED = {"answer": ANSWER, "search": list(CHUNKS.items())}


class Platform(WebServer):
    """A route is a method named after its verb and its path's words, such as `post_v1_chat`."""

    def answer(self, call):
        if call.headers.get("authorization") != f"Bearer {KEY}":
            return self.refuse_key()
        words = [call.method.lower(), *call.path.replace("-", "_").split("/")[1:]]
        if route := getattr(self, "_".join(words), None):
            return route(call)
        route = getattr(self, "_".join([*words[:-1], "ID"]), None)
        return route(call, call.path.rpartition("/")[2]) if route else super().answer(call)

    def refuse_key(self):
        return refusal(401, {"detail": "Not authenticated"})

    def asked(self):
        return [call.body for call in self.calls if call.method == "POST"]


class Dify(Platform):
    def __init__(self):
        super().__init__()
        self.conversations, self.sent = {}, []
        self.cites, self.mode = True, "chat"
        self.script = [*({"event": "message", "answer": piece} for piece in PIECES), self.end()]

    def end(self, chunks=CHUNKS):
        resources = [
            {"position": at, "segment_id": f"s{at}", "document_name": name, "content": text, "score": 1 / at}
            for at, (name, text) in enumerate(chunks.items(), 1)
        ]
        usage = {"prompt_tokens": 30, "completion_tokens": 2, "total_price": "0.001"}
        listed = {"retriever_resources": resources} if resources else {}
        return {"event": "message_end", "metadata": {"usage": usage} | listed}

    def get_v1_parameters(self, call):
        return {"retriever_resource": {"enabled": self.cites}}

    def get_v1_info(self, call):
        return {"name": "Shop", "mode": self.mode}

    def post_v1_chat_messages(self, call):
        self.conversations[conversation := str(uuid.uuid4())] = call.body["user"]
        common = {"conversation_id": conversation, "message_id": str(uuid.uuid4()), "created_at": 1}
        parts = [common | part if isinstance(part, dict) else part for part in self.script]
        self.sent += [part for part in parts if isinstance(part, dict)]
        stream = events(*parts)
        return stream._replace(parts=["event: ping\n\n", *stream.parts])

    def get_v1_conversations(self, call):
        own = [{"id": one} for one, user in self.conversations.items() if user == call.query["user"]]
        return {"limit": 2, "has_more": len(own) > 2, "data": own[:2]}

    def delete_v1_conversations_ID(self, call, conversation):
        if self.conversations.get(conversation) != call.body["user"]:
            return refusal(404, {"code": "not_found", "message": "Conversation Not Exists.", "status": 404})
        del self.conversations[conversation]
        return refusal(204, None)


class RagFlow(Platform):
    CHAT = "b1e5c0de"

    def __init__(self):
        super().__init__()
        self.quotes, self.sessions = True, 0
        chunks = [{"id": "c", "content": text, "document_name": name} for name, text in CHUNKS.items()]
        self.reply = {"code": 0, "data": {"answer": ANSWER, "reference": {"chunks": chunks, "doc_aggs": []}}}

    def get_api_v1_chats_ID(self, call, chat):
        if chat != self.CHAT:
            return {"code": 109, "data": False, "message": "no authorization"}
        return {"code": 0, "data": {"id": chat, "name": "Shop", "prompt_config": {"quote": self.quotes}}}

    def post_api_v1_chats_b1e5c0de_sessions(self, call):
        return {"code": 0, "data": {"id": "s", "chat_id": self.CHAT, "name": call.body["name"]}}

    def post_api_v1_chat_completions(self, call):
        assert (call.body.get("chat_id", self.CHAT), call.body["stream"]) == (self.CHAT, False)
        stores = call.body.get("store_history_messages", True)
        assert stores or call.body["pass_all_history_messages"]
        self.sessions += stores
        return self.reply

    # The route that its SDK takes, which RAGFlow serves with the same code.
    post_api_v1_chats_b1e5c0de_completions = post_api_v1_chat_completions


class FastGpt(Platform):
    def __init__(self):
        super().__init__()
        self.chats = 0
        quotes = [{"id": "c", "q": text, "a": "", "sourceName": name} for name, text in CHUNKS.items()]
        self.reply = {
            "responseData": [
                {"moduleType": "datasetSearchNode", "quoteList": quotes},
                {"moduleType": "chatNode"},
            ],
            "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 1},
            "choices": [{"message": {"role": "assistant", "content": ANSWER}, "finish_reason": "stop"}],
        }

    def refuse_key(self):
        return refusal(500, {"code": 514, "statusText": "unAuthApiKey", "message": "Invalid key"})

    def post_api_v1_chat_completions(self, call):
        assert (call.body["detail"], call.body["stream"]) == (True, False)
        self.chats += call.body.get("chatId") != "NO_RECORD_HISTORIES"
        return self.reply


def chunk(finish_reason=None, **delta):
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    return {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [choice]}


COMPLETION = [chunk(role="assistant", content=""), *(chunk(content=piece) for piece in PIECES), chunk("stop")]


class OpenAi(Platform):
    script = COMPLETION

    def post_v1_chat_completions(self, call):
        return events(*self.script, "[DONE]")


class OpenWebUi(Platform):
    def __init__(self):
        super().__init__()
        self.knowledge = {"manuals": CHUNKS, "empty": {}}

    def post_api_chat_completions(self, call):
        sources = [
            {"source": file, "document": list(found.values()), "metadata": [{"name": name} for name in found]}
            for file in call.body.get("files", ())
            if (found := self.knowledge.get(file["id"])) is not None
        ]
        return events(*([{"sources": sources}] if sources else []), *COMPLETION, "[DONE]")
