# Copy .env.example to .env and fill in its first section. See docs/reference/deploy.md.
name: arreio

x-arreio: &arreio
  build: .
  init: true
  restart: unless-stopped
  # A stopping process takes up to 30 s to finish its calls and hand its runs over.
  stop_grace_period: 35s
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }
  environment:
    DATABASE_URL: postgres://arreio:${DATABASE_PASSWORD:?set it in .env}@postgres/arreio
    REDIS_URL: redis://redis:6379
    ARREIO_PUBLIC_URL: ${ARREIO_PUBLIC_URL:-}
    # A worker listens for its health check only when this is set.
    PORT: "4800"
    ARREIO_OPERATOR_KEY: ${ARREIO_OPERATOR_KEY:?set it in .env}
    ARREIO_SECRET_KEY: ${ARREIO_SECRET_KEY:?set it in .env}
    ARREIO_SECRET_KEY_FALLBACKS: ${ARREIO_SECRET_KEY_FALLBACKS:-}
    ARREIO_EGRESS_ALLOW: ${ARREIO_EGRESS_ALLOW:-}
    ARREIO_RATE_LIMIT: ${ARREIO_RATE_LIMIT:-}
    ARREIO_CODE_MAX_SECONDS: ${ARREIO_CODE_MAX_SECONDS:-}
    ARREIO_CODE_MAX_MEMORY_MB: ${ARREIO_CODE_MAX_MEMORY_MB:-}
    ARREIO_CODE_MAX_OUTPUT_KB: ${ARREIO_CODE_MAX_OUTPUT_KB:-}
    ARREIO_CODE_WORKSPACE_MB: ${ARREIO_CODE_WORKSPACE_MB:-}
    ARREIO_CODE_WORKERS: ${ARREIO_CODE_WORKERS:-}
    ARREIO_LOG_LEVEL: ${ARREIO_LOG_LEVEL:-}
    ARREIO_MODEL: ${ARREIO_MODEL:-}
    ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:-}
    ANTHROPIC_BASE_URL: ${ANTHROPIC_BASE_URL:-}
    OPENAI_API_KEY: ${OPENAI_API_KEY:-}
    OPENAI_BASE_URL: ${OPENAI_BASE_URL:-}
    OTEL_EXPORTER_OTLP_ENDPOINT: ${OTEL_EXPORTER_OTLP_ENDPOINT:-}
    OTEL_EXPORTER_OTLP_HEADERS: ${OTEL_EXPORTER_OTLP_HEADERS:-}

services:
  api:
    <<: *arreio
    command: [serve, --role, api]
    ports:
      - target: 4800
        host_ip: ${HOST:-127.0.0.1}
        published: "${PORT:-4800}"

  worker:
    <<: *arreio
    command: [serve, --role, worker]

  postgres:
    # The official image, with pgvector.
    image: pgvector/pgvector:pg15-bookworm
    restart: unless-stopped
    # pg_dump locks every table of every tenant in one transaction.
    command: [postgres, -c, max_locks_per_transaction=512]
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      DATABASE_PASSWORD: ${DATABASE_PASSWORD:?set it in .env}
    configs:
      - source: init
        target: /docker-entrypoint-initdb.d/arreio.sql
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the temporary server that runs the init script listens on the socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
      interval: 2s
      retries: 30

  redis:
    image: redis:7-bookworm
    restart: unless-stopped
    # Nothing in Redis needs to survive.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
      retries: 30

configs:
  init:
    # Runs once, on an empty volume. Arreio's role is no superuser, so Postgres itself keeps tenants apart.
    content: |
      \getenv password DATABASE_PASSWORD
      create role arreio login createrole password :'password';
      create database arreio owner arreio;
      revoke all on database arreio from public;
      \connect arreio
      create schema extensions;
      grant usage on schema extensions to public;
      create extension vector schema extensions;

volumes:
  postgres:
