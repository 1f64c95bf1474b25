"""Clients for chat, embedding and rerank models. Each call is one attempt; callers retry."""
