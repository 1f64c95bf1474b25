"""The built-in backend: a small RAG system behind the same contracts as any other."""

from evaluation_server.reference.backend import BuiltinBackend

__all__ = ["BuiltinBackend"]
