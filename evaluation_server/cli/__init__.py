"""The command line: a client of the gRPC API, with one file for each command."""
