"""The systems under test: gRPC backends, the built-in one, and bridges to others. `registry` lists them."""
