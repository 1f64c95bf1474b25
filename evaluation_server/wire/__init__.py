"""Translation between domain values and gRPC messages."""
