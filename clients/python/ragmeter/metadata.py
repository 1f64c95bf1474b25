"""The gRPC metadata keys of the contracts."""

TENANT_KEY = "ragmeter-tenant"
REASON_KEY = "ragmeter-reason"
# From a backend: "throttled" or "timed-out", where something behind it is overloaded.
OVERLOAD_KEY = "ragmeter-overload"
RETRY_DELAY_KEY = "grpc-retry-pushback-ms"
