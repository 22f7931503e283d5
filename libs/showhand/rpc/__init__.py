"""The gRPC API from Python: typed clients, and conversion of values and errors to and from the wire."""
