"""Metrics that ask a model, and the writing of test questions."""
