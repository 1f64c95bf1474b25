"""Runs tasks as Temporal workflows, on any number of workers."""
