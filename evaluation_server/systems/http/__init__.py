"""Evaluates an HTTP endpoint in place: any that speaks JSON, whole or streamed, or a known platform."""
