"""Metrics that ask a model, and the calls to it."""
