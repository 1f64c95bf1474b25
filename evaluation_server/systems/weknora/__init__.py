"""Evaluates WeKnora through its REST API."""
