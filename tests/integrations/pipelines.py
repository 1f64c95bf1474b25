"""Real LangChain and LlamaIndex pipelines, with a bag of words for an embedder and a scripted model."""

import re
import zlib
from operator import itemgetter

import numpy as np
import pandas as pd
import pytest
from langchain_classic.chains import (
    ConversationalRetrievalChain,
    RetrievalQA,
    create_history_aware_retriever,
    create_retrieval_chain,
)
from langchain_classic.chains.combine_documents import create_stuff_documents_chain
from langchain_classic.memory import ConversationBufferMemory
from langchain_classic.retrievers import EnsembleRetriever
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.language_models import SimpleChatModel
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder
from langchain_core.runnables import RunnableLambda, RunnableParallel, RunnablePassthrough
from langchain_core.vectorstores import InMemoryVectorStore
from llama_index.core import Document as IndexDocument
from llama_index.core import Settings, VectorStoreIndex
from llama_index.core.embeddings import BaseEmbedding
from llama_index.core.llms import CompletionResponse, CustomLLM, LLMMetadata

import ragmeter
from ragmeter.backend import Backend
from ragmeter.backend.frameworks import asking

TEXTS = {
    "shipping": "Parcels ship on weekdays.",
    "warranty": "The warranty lasts two years.",
    "returns": "A refund takes ten days.",
}
ANSWERS = {"Do parcels ship daily?": "On weekdays.", "How long is the warranty?": "Two years."}
# The second label is for a passage that comes second, so the mean reciprocal rank is 3/4.
QUESTIONS = [
    {"question": "Do parcels ship daily?", "answer": "On weekdays.", "relevant": ["shipping"]},
    {"question": "How long is the warranty? A refund?", "answer": "Two years.", "relevant": ["returns"]},
]
HISTORY = [{"role": "user", "content": "I am Ann."}, {"role": "assistant", "content": "Hello Ann."}]
prompts = []


def embed(text):
    vector = [0.001] * 512
    for word in re.findall(r"\w+", text.lower()):
        vector[zlib.crc32(word.encode()) % 512] += 3.0 if word == "warranty" else 1.0
    return vector


def complete(prompt):
    prompts.append(prompt)
    return next(answer for question, answer in ANSWERS.items() if question in prompt)


class Words(Embeddings):
    def embed_documents(self, texts):
        return list(map(embed, texts))

    def embed_query(self, text):
        return embed(text)


class Chat(SimpleChatModel):
    _llm_type = "scripted"

    def _call(self, messages, *_, **__):
        return complete("\n".join(message.content for message in messages))


class IndexWords(BaseEmbedding):
    def _get_text_embedding(self, text):
        return embed(text)

    _get_query_embedding = _get_text_embedding

    async def _aget_query_embedding(self, query):
        return embed(query)


class Completions(CustomLLM):
    @property
    def metadata(self):
        return LLMMetadata()

    def complete(self, prompt, **_):
        return CompletionResponse(text=complete(prompt))

    def stream_complete(self, prompt, **_):
        return (CompletionResponse(text="", delta=letter) for letter in complete(prompt))


documents = [Document(text, metadata={"id": name}) for name, text in TEXTS.items()]
store = InMemoryVectorStore.from_documents(documents, Words())
retriever, model = store.as_retriever(search_kwargs={"k": 2}), Chat()
prompt = ChatPromptTemplate.from_template("{context}\n{question}")
with_history = ChatPromptTemplate(
    [("system", "{context}"), MessagesPlaceholder("chat_history"), ("user", "{input}")]
)
rewriting = ChatPromptTemplate([MessagesPlaceholder("chat_history"), ("user", "{input}")])
both = {"context": retriever, "question": RunnablePassthrough()}

Settings.embed_model, Settings.llm = IndexWords(), Completions()
index = VectorStoreIndex.from_documents([IndexDocument(text=text, id_=name) for name, text in TEXTS.items()])

ANSWERING = {
    "to a string": both | prompt | model | StrOutputParser(),
    "to a message": {"context": itemgetter("question") | retriever, "question": itemgetter("question")}
    | prompt
    | model,
    "with its context": RunnableParallel(both).assign(answer=prompt | model),
    "retrieval chain": create_retrieval_chain(
        retriever, create_stuff_documents_chain(model, ChatPromptTemplate.from_template("{context}\n{input}"))
    ),
    "history aware": create_retrieval_chain(
        create_history_aware_retriever(model, retriever, rewriting),
        create_stuff_documents_chain(model, with_history),
    ),
    "retrieval qa": RetrievalQA.from_chain_type(model, retriever=retriever, return_source_documents=True),
    "conversational": ConversationalRetrievalChain.from_llm(model, retriever),
    "query engine": index.as_query_engine(),
    "streaming query engine": index.as_query_engine(streaming=True),
    "chat engine": index.as_chat_engine(chat_mode="context"),
    "condensing chat engine": index.as_chat_engine(chat_mode="condense_question"),
    "function of an engine": lambda question: index.as_query_engine().query(question),
}
RETRIEVING = {"langchain": retriever, "llamaindex": index.as_retriever(), "by name": f"{__name__}:retriever"}


@pytest.mark.parametrize("name", ANSWERING)
def test_answers_and_lists(name):
    prompts.clear()
    result = ragmeter.evaluate(ANSWERING[name], QUESTIONS)
    assert (result.task.failed, result.means["mrr"], result.means["exact_match"]) == (0, 0.75, 1)
    # One call for each question, which sees no other.
    assert [sum(question in one for question in ANSWERS) for one in prompts] == [1, 1]


@pytest.mark.parametrize("name", RETRIEVING)
def test_retrievers(name):
    result = ragmeter.evaluate(RETRIEVING[name], QUESTIONS)
    assert (result.means["mrr"], "exact_match" in result.means) == (0.75, False)


@pytest.mark.parametrize("name", ["history aware", "conversational", "chat engine"])
def test_history_reaches_the_model(name, monkeypatch):
    monkeypatch.setitem(ANSWERS, "Two years.", "Two years.")
    prompts.clear()
    asking(ANSWERING[name])("How long is the warranty?", history=HISTORY)
    assert "Hello Ann." in prompts[0]


@pytest.mark.parametrize("name", ["to a string", "retrieval chain", "retrieval qa", "query engine"])
def test_the_others_do_not_claim_to_take_history(name):
    assert "history" not in Backend(ANSWERING[name])._ask.takes


def test_only_the_outermost_retriever_counts():
    narrow = store.as_retriever(search_kwargs={"k": 1})
    ensemble = EnsembleRetriever(retrievers=[narrow, retriever])
    result = ragmeter.evaluate(both | {"context": ensemble} | prompt | model, QUESTIONS)
    assert [len(pair.output.contexts) for pair in result.pairs(include_contexts=True)] == [2, 2]


def test_an_unread_stream_is_not_an_empty_answer():
    # A chat engine would read its own stream in the background, and sometimes finish first.
    engine = ANSWERING["streaming query engine"]
    result = ragmeter.evaluate(lambda question: engine.query(question), QUESTIONS[:1])
    assert "has not been read" in result.task.error


def test_documents_without_ids_match_a_corpus_of_documents():
    anonymous = InMemoryVectorStore.from_texts(list(TEXTS.values()), Words()).as_retriever()
    assert ragmeter.evaluate(anonymous, QUESTIONS, corpus=documents).means["mrr"] == 0.75


@pytest.mark.parametrize(
    ("system", "said"),
    [
        (store, "as_retriever"),
        (index, "as_query_engine"),
        (
            RetrievalQA.from_chain_type(model, retriever=retriever, memory=ConversationBufferMemory()),
            "memory",
        ),
        (RunnableLambda(lambda given: given["left"] + given["right"]), "which key"),
    ],
)
def test_what_cannot_be_asked_is_refused_with_a_remedy(system, said):
    with pytest.raises(TypeError, match=said):
        ragmeter.evaluate(system, QUESTIONS)


def test_an_untidy_dataframe_is_the_same_dataset_as_its_file(tmp_path):
    (tmp_path / "questions.csv").write_text(
        "id,question,answer,relevant,year\n7,Do parcels ship daily?,2024-05-01,shipping; returns,2024\n"
        "8,How long is the warranty?,,warranty,\n"
    )
    frame = pd.DataFrame(
        {
            "question": list(ANSWERS),
            "answer": pd.to_datetime(["2024-05-01", None]),
            "relevant": [np.array(["shipping", "returns"]), ("warranty",)],
            "year": pd.array([2024, None], dtype="Int64"),
        },
        index=pd.Index(np.array([7, 8]), name="id"),
    )
    of_frame, of_file = (ragmeter.evaluate(retriever, one) for one in (frame, tmp_path / "questions.csv"))
    assert of_frame.task.dataset_id == of_file.task.dataset_id
    table = of_frame.to_pandas()
    assert table["relevant"].tolist() == [{"returns": 1, "shipping": 1}, {"warranty": 1}]
    assert ragmeter.compare(of_file, of_frame).to_pandas().loc["mrr", "delta"] == 0
    again = ragmeter.score(table[["id", "question", "retrieved", "relevant"]])
    assert again.means["ndcg10"] == of_frame.means["ndcg10"]
