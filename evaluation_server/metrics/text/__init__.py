"""Metrics that compare the words of an answer with references or with the retrieved text."""
