# The pages, two workers and Postgres. Put POSTGRES_PASSWORD and LURCHER_SECRET_KEY in .env first: docs/server.md.
name: lurcher

x-lurcher: &lurcher
  build: .
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment: &environment
    DATABASE_URL: postgres://lurcher:${POSTGRES_PASSWORD:?make one with openssl rand -hex 32}@postgres/lurcher
    LURCHER_SECRET_KEY: ${LURCHER_SECRET_KEY:?make one with openssl rand -hex 32}
    LURCHER_PUBLIC_URL: ${LURCHER_PUBLIC_URL:-http://localhost:8080}
    LURCHER_DAILY_TOKENS:
    LURCHER_ALLOW_HOST:
  depends_on:
    postgres:
      condition: service_healthy

services:
  server:
    <<: *lurcher
    command: serve --listen 0.0.0.0:8080 --scans 0
    # For single sign-on: docs/teams.md.
    environment:
      <<: *environment
      LURCHER_OIDC_ISSUER:
      LURCHER_OIDC_CLIENT_ID:
      LURCHER_OIDC_CLIENT_SECRET:
      LURCHER_OIDC_SCOPE:
      LURCHER_OIDC_NAME_CLAIM:
      LURCHER_OIDC_GROUPS_CLAIM:
      LURCHER_NO_PASSWORDS:
    ports: ["127.0.0.1:8080:8080"]
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8080/healthz"]

  worker:
    <<: *lurcher
    # For review, set WORKER_OPTIONS to, say: --model openai:NAME --base-url http://gpu.internal:8000/v1
    command: worker ${WORKER_OPTIONS:-}
    # Only workers call a model, so only they get its key. Each is passed on if it is set in .env or in the shell.
    environment:
      <<: *environment
      OPENAI_API_KEY:
      ANTHROPIC_API_KEY:
      GEMINI_API_KEY:
      LURCHER_API_KEY:
    deploy:
      replicas: 2

  postgres:
    image: postgres:17
    restart: unless-stopped
    command: postgres -c max_connections=200
    environment:
      POSTGRES_USER: lurcher
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, lurcher]
      interval: 2s
      retries: 30

volumes:
  postgres:
