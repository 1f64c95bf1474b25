"""Carries a task out. One pipeline asks, matches, scores and commits, under a local or a Temporal runner."""
