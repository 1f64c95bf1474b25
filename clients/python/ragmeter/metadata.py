"""The gRPC metadata keys of the contracts."""

TENANT_KEY = "ragmeter-tenant"
REASON_KEY = "ragmeter-reason"
RETRY_DELAY_KEY = "grpc-retry-pushback-ms"
