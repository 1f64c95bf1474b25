"""The gRPC API: servicers over the engine, and who may call them."""
