"""Evaluates a JSON endpoint in place."""
