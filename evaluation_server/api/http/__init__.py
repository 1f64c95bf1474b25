"""The HTTP door. It passes each call on to the gRPC server, so both have the same keys and limits."""
