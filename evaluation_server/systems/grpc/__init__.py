"""Calls a system through the stubs of the four backend services."""
