"""LangChain and LlamaIndex objects as functions of a question. They are known by their methods alone."""

import importlib
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ragmeter.backend.calls import Timed
from ragmeter.backend.reply import usual_fields

History = Sequence[Mapping[str, str]]

_QUESTION_KEYS = ("input", "question", "query", "messages")
_HISTORY_KEYS = ("chat_history", "history")


def asking(system: Any) -> Callable[..., Any]:
    """A function stays as it is. Raises TypeError for what cannot be asked a question."""
    if not isinstance(system, type):
        for method, adapt in _ADAPTERS.items():
            # An object that can be called may have a helper of this name; the frameworks' have an async twin.
            if hasattr(system, method) and (not callable(system) or hasattr(system, f"a{method}")):
                ask = adapt(system)
                ask.__name__ = f"{type(system).__name__}.{method}"
                return ask
        if callable(system):
            function: Callable[..., Any] = system
            return function
    makers = [f".{name}()" for name in ("as_query_engine", "as_retriever") if hasattr(system, name)]
    given = f"the class {system.__name__}" if isinstance(system, type) else f"of type {type(system).__name__}"
    raise TypeError(
        "the system must be a function, a ragmeter.backend.Backend, a LangChain runnable or retriever, or a "
        f"LlamaIndex engine or retriever, but it is {given}."
        + (f" Give its {' or '.join(makers)}." if makers else "")
    )


def _runnable(runnable: Any) -> Callable[..., Any]:
    if getattr(runnable, "memory", None) is not None:
        raise TypeError("this chain has a memory, so each question would see the others. Build it without.")
    question_key, history_key = _input_keys(runnable)

    def ask_with(question: str, history: History | None) -> Any:
        given: Any = question
        if question_key == "messages":
            given = {"messages": _messages([*(history or ()), {"role": "user", "content": question}])}
        elif question_key:
            given = {question_key: question} | ({history_key: _messages(history)} if history_key else {})
        if not hasattr(runnable, "with_config"):
            return _chain_reply(runnable.invoke(given), None)
        retrievals = _Retrievals()
        return _chain_reply(runnable.invoke(given, {"callbacks": [retrievals]}), retrievals.documents)

    if history_key or question_key == "messages":
        return ask_with
    return lambda question: ask_with(question, None)


def _input_keys(runnable: Any) -> tuple[str, str]:
    """The keys for the question and the history. Without the first, the runnable takes a string."""
    if not hasattr(runnable, "get_input_jsonschema"):
        return "", ""
    schema = runnable.get_input_jsonschema()
    keys = [key for key in schema.get("properties", ()) if key != "root"]
    if not keys and schema.get("type") != "object":
        return "", ""
    # A step that passes its input on does not declare what a later prompt needs of it.
    prompted = [
        key
        for prompt in runnable.get_prompts()
        for key in (*prompt.input_variables, *prompt.optional_variables)
    ]
    history_key = next((key for key in _HISTORY_KEYS if key in (*keys, *prompted)), "")
    others = [key for key in keys if key != history_key]
    usual = [key for known in (keys, prompted) for key in _QUESTION_KEYS if key in known]
    if len(others) != 1 and not usual:
        raise TypeError(
            f"it is not clear which key of this runnable's input takes the question: it declares {keys}. "
            'Give a function such as lambda question: chain.invoke({"key": question}).'
        )
    return others[0] if len(others) == 1 else usual[0], history_key


def _messages(turns: History | None) -> list[Any]:
    if not turns:
        return []
    return list(importlib.import_module("langchain_core.messages").convert_to_messages(turns))


def _chain_reply(output: Any, retrieved: list[Any] | None) -> Any:
    """What a chain's retrievers found counts only where its output has no list of its own."""
    if isinstance(output, Mapping):
        said = output["messages"][-1] if output.get("messages") else output.get("output")
        fields = ({} if said is None else {"answer": said}) | usual_fields(output)
    else:
        fields = usual_fields(output)
    if not fields:
        return output
    return fields if retrieved is None else {"retrieved": retrieved} | fields


class _Retrievals:
    """A LangChain callback handler that keeps what the outermost retrievers return."""

    raise_error = run_inline = True
    ignore_retriever = False

    def __init__(self) -> None:
        self.documents: list[Any] | None = None
        self._within_retrievers: set[object] = set()

    def on_retriever_start(self, *_: Any, run_id: object, **__: Any) -> None:
        self._within_retrievers.add(run_id)

    def on_chain_start(self, *_: Any, run_id: object, parent_run_id: object = None, **__: Any) -> None:
        if parent_run_id in self._within_retrievers:
            self._within_retrievers.add(run_id)

    def on_retriever_end(self, documents: Sequence[Any], *, parent_run_id: object = None, **_: Any) -> None:
        if parent_run_id not in self._within_retrievers:
            self.documents = [*(self.documents or ()), *documents]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("ignore_"):
            return name != "ignore_chain"
        if name.startswith("on_"):
            return lambda *_, **__: None
        raise AttributeError(name)


def _chat_engine(engine: Any) -> Callable[..., Any]:
    # The engine remembers its conversation, so questions take turns, and each starts from its own history.
    turn = threading.Lock()

    def ask(question: str, history: History | None) -> Timed:
        message = importlib.import_module("llama_index.core.llms").ChatMessage if history else dict
        with turn:
            engine.reset()
            started = time.perf_counter()
            reply = engine.chat(question, chat_history=[message(**said) for said in history or ()])
            return Timed.since(started, reply)

    return ask


def _query_engine(engine: Any) -> Callable[..., Any]:
    def ask(question: str) -> Any:
        reply = engine.query(question)
        # With streaming=True the answer has yet to be read.
        return reply.get_response() if hasattr(reply, "get_response") else reply

    return ask


def _retriever(retriever: Any) -> Callable[..., Any]:
    return lambda question: retriever.retrieve(question)


# In this order, since a query engine can also retrieve.
_ADAPTERS = {"invoke": _runnable, "chat": _chat_engine, "query": _query_engine, "retrieve": _retriever}
