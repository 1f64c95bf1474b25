# The whole cluster on one Docker host. docs/cluster.md has the steps.
x-ragmeter: &ragmeter
  build: .
  restart: unless-stopped
  stop_grace_period: 40s
  secrets: [tls.pem, tls.key]
  environment: &settings
    RAGMETER_DATABASE: postgresql://ragmeter:${POSTGRES_PASSWORD:?}@postgres/ragmeter
    RAGMETER_CLUSTER__TEMPORAL: temporal:7233
    # Temporal is given ids only, and is reachable from these containers alone.
    RAGMETER_CLUSTER__TLS: "false"
    RAGMETER_TLS__CERTIFICATE: /run/secrets/tls.pem
    RAGMETER_TLS__PRIVATE_KEY: /run/secrets/tls.key
    RAGMETER_BACKENDS__BUILTIN__ADDRESS: backend:50051
    RAGMETER_BACKENDS__BUILTIN__CA: /run/secrets/tls.pem
    RAGMETER_BACKENDS__BUILTIN__API_KEY: ${BACKEND_KEY:?}
  depends_on:
    postgres: { condition: service_healthy }
    temporal: { condition: service_started }

services:
  replica:
    <<: *ragmeter
    deploy: { replicas: 2 }
    ports: ["127.0.0.1:50051-50052:50051"]

  worker:
    <<: *ragmeter
    command: worker
    deploy: { replicas: 2 }
    healthcheck: { disable: true }

  # Workers share no disk, so the built-in backend runs as a service of its own.
  backend:
    <<: *ragmeter
    command: serve-backend --listen 0.0.0.0:50051
    environment:
      <<: *settings
      RAGMETER_BACKEND_KEY: ${BACKEND_KEY:?}
    volumes: ["backend:/data"]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: ragmeter
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck: { test: pg_isready --host 127.0.0.1 --username ragmeter, interval: 2s, retries: 30 }

  temporal:
    image: temporalio/auto-setup:1.29.1
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: ragmeter
      POSTGRES_PWD: ${POSTGRES_PASSWORD:?}
    depends_on:
      postgres: { condition: service_healthy }

secrets:
  tls.pem: { file: secrets/tls.pem }
  tls.key: { file: secrets/tls.key }

volumes:
  backend:
  postgres:
