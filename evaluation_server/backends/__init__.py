"""Reaches a system under test through the stubs of the four backend services."""
