"""The built-in backend: a small RAG system behind the same contracts as any other."""
