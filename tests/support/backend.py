"""A system under test that records what it is asked, and fails as it is told to."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import grpc

from ragmeter.backend.servicer import BackendServicer, tenant_of
from ragmeter.backend.v1 import knowledge_base_pb2 as bases
from ragmeter.backend.v1 import knowledge_pb2, model_pb2, session_pb2


def numbered_dataset(size):
    """Questions and passages. The scripted backend finds passage N at rank N % 4 + 1."""
    passages = [{"id": f"p{n}", "text": f"Fact {n} is about item {n}."} for n in range(max(size, 4))]
    questions = [
        {
            "id": f"q{n}",
            "text": f"question {n}",
            "references": [f"item {n} is fine"],
            "relevant": {f"p{n}": 1},
        }
        for n in range(size)
    ]
    return questions, passages


def chunks(*passage_ids):
    return session_pb2.ChunkList(chunks=[session_pb2.Chunk(passage_id=one) for one in passage_ids])


def number_of(request):
    return int(request.question.split()[-1])


def standard_reply(request):
    number = number_of(request)
    misses = [f"p{other}" for other in range(4) if other != number][: number % 4]
    answer = f"item {number} is " + ("fine" if number % 3 else "not so good")
    return session_pb2.KnowledgeQAResponse(search=chunks(*misses, f"p{number}"), answer=answer)


class ScriptedBackend(BackendServicer):
    """`before[method]` and `after[method]` take (request, context), and may sleep or abort."""

    def __init__(self):
        self.models, self.capabilities = [], None
        self.reply = standard_reply
        self.before, self.after = {}, {}
        self.knowledge_bases, self.knowledge = {}, {}
        self.created, self.asked, self.metadata = [], [], []
        self.calls = Counter()
        self.delay = 0.0
        self.in_flight = self.most_in_flight = 0
        self._lock = threading.Lock()
        self.address = "127.0.0.1:0"

    def start(self, credentials=None):
        self._server = grpc.server(ThreadPoolExecutor(100), options=[("grpc.so_reuseport", 0)])
        self.add_to(self._server)
        if credentials:
            port = self._server.add_secure_port(self.address, credentials)
        else:
            port = self._server.add_insecure_port(self.address)
        self.address = f"127.0.0.1:{port}"
        self._server.start()
        return self

    def stop(self):
        self._server.stop(None).wait()

    def toml(self, extra="", name="scripted"):
        return f'[backends.{name}]\naddress = "{self.address}"\nretry_delay = 0.005\n{extra}\n'

    def list_model(self, model_id, kind, is_default=False):
        self.models.append(model_pb2.Model(id=model_id, type=f"MODEL_TYPE_{kind}", is_default=is_default))

    def hold_questions(self, allowed=0):
        """Answers that many more, and the rest only when the returned event is set."""
        release, start = threading.Event(), self.calls["KnowledgeQA"]
        tickets = iter(range(start, 10**9))

        def hold(_, context):
            if next(tickets) >= start + allowed:
                while context.is_active() and not release.wait(0.02):
                    pass

        self.before["KnowledgeQA"] = hold
        return release

    def _step(self, hooks, method, request, context):
        if hooks is self.before:
            with self._lock:
                self.calls[method] += 1
                self.metadata.append((method, tenant_of(context), dict(context.invocation_metadata())))
        for name in ("*", method):
            if hook := hooks.get(name):
                hook(request, context)

    def ListModels(self, request, context):
        self._step(self.before, "ListModels", request, context)
        return model_pb2.ListModelsResponse(models=self.models, capabilities=self.capabilities)

    def CreateKnowledgeBase(self, request, context):
        self._step(self.before, "CreateKnowledgeBase", request, context)
        base = request.knowledge_base
        if base.id in self.knowledge_bases:
            context.abort(grpc.StatusCode.ALREADY_EXISTS, "exists")
        self.knowledge_bases[base.id] = base
        self.created.append(base)
        self._step(self.after, "CreateKnowledgeBase", request, context)
        return bases.CreateKnowledgeBaseResponse()

    def GetKnowledgeBase(self, request, context):
        self._step(self.before, "GetKnowledgeBase", request, context)
        return bases.GetKnowledgeBaseResponse(knowledge_base=self._base(request, context))

    def DeleteKnowledgeBase(self, request, context):
        self._step(self.before, "DeleteKnowledgeBase", request, context)
        self.knowledge_bases.pop(self._base(request, context).id, None)
        self._step(self.after, "DeleteKnowledgeBase", request, context)
        return bases.DeleteKnowledgeBaseResponse()

    def CreateKnowledge(self, requests, context):
        """It appends, so that a careless retry shows as duplicates."""
        self._step(self.before, "CreateKnowledge", None, context)
        stored = []
        for request in requests:
            stored = self.knowledge.setdefault(self._base(request, context).id, [])
            stored += [passage.id for passage in request.passages]
        self._step(self.after, "CreateKnowledge", None, context)
        return knowledge_pb2.CreateKnowledgeResponse(passage_count=len(stored))

    def DeleteKnowledge(self, request, context):
        self._step(self.before, "DeleteKnowledge", request, context)
        self.knowledge.pop(request.knowledge_base_id, None)
        return knowledge_pb2.DeleteKnowledgeResponse()

    def KnowledgeQA(self, request, context):
        with self._lock:
            self.asked.append(request)
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            self._step(self.before, "KnowledgeQA", request, context)
            if self._base(request, context).id not in self.knowledge:
                context.abort(grpc.StatusCode.FAILED_PRECONDITION, "the knowledge base is empty")
            time.sleep(self.delay)
            return self.reply(request)
        finally:
            with self._lock:
                self.in_flight -= 1

    def _base(self, request, context):
        base = self.knowledge_bases.get(request.knowledge_base_id)
        return context.abort(grpc.StatusCode.NOT_FOUND, "no such knowledge base") if base is None else base


def failing(code, times=None, when=lambda request: True, message="scripted failure"):
    """A hook that aborts the first `times` calls that `when` picks, or all of them."""
    failures = iter(range(10**9 if times is None else times))

    def hook(request, context):
        if when(request) and next(failures, None) is not None:
            context.abort(code, message)

    return hook
