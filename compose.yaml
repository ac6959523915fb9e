# Untested: no container engine has run this file. See docs/operations.md.
name: palimpsest

services:
  db:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_DB: audit
      POSTGRES_USER: owner
      POSTGRES_PASSWORD: ${OWNER_PASSWORD:?Set OWNER_PASSWORD}
      SERVER_PASSWORD: ${SERVER_PASSWORD:?Set SERVER_PASSWORD}
    configs:
      - source: server-role
        target: /docker-entrypoint-initdb.d/server-role.sql
    volumes:
      - db:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which the database does not answer while it is being made.
      test: pg_isready -h 127.0.0.1 -U owner -d audit
      interval: 2s
      retries: 30

  # The owner makes the log's tables, so that the server's role cannot change an event.
  prepare:
    build: .
    command: prepare-store --role palimpsest
    environment:
      PALIMPSEST_STORE: postgres://owner@db/audit
      PGPASSWORD: ${OWNER_PASSWORD}
    depends_on:
      db:
        condition: service_healthy

  server:
    build: .
    restart: unless-stopped
    # As process 1, the server would not end at a second signal.
    init: true
    stop_grace_period: 30s
    environment:
      PALIMPSEST_STORE: postgres://palimpsest@db/audit
      PGPASSWORD: ${SERVER_PASSWORD}
      PALIMPSEST_TLS_CERT: /tls/cert.pem
      PALIMPSEST_TLS_KEY: /tls/key.pem
      PALIMPSEST_PUBLIC_URL: ${PUBLIC_URL:?Set PUBLIC_URL to the https address that browsers use}
    ports:
      - '4100:4100'
    volumes:
      - keys:/keys
      - ${TLS_FOLDER:?Set TLS_FOLDER to the folder of cert.pem and key.pem}:/tls:ro
    depends_on:
      prepare:
        condition: service_completed_successfully

configs:
  server-role:
    content: |
      \getenv password SERVER_PASSWORD
      CREATE ROLE palimpsest LOGIN PASSWORD :'password';

volumes:
  db:
  keys:
