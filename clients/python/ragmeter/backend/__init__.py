"""Serve a RAG system to Ragmeter."""

from ragmeter.backend.calls import TryAgain
from ragmeter.backend.functions import Backend
from ragmeter.backend.reply import Chunk, Reply
from ragmeter.v1.dataset_pb2 import Passage

__all__ = ["Backend", "Chunk", "Passage", "Reply", "TryAgain"]
