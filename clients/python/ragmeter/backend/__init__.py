"""Serve a RAG system to Ragmeter."""
