"""Plumbing that knows nothing of evaluation: HTTP, gRPC, retries, secrets, text files and concurrency."""
