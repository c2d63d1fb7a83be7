# Lorestone on PostgreSQL. docs/postgresql.md says what to put in .env.
services:
  lorestone:
    build: .
    restart: unless-stopped
    environment:
      LORESTONE_CODEX: postgresql://lorestone@database/lorestone
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
      LORESTONE_TOKEN: ${LORESTONE_TOKEN:?Set it in .env, to 16 characters or more}
    ports:
      - "${LORESTONE_BIND:-127.0.0.1}:7373:7373"
    volumes:
      - lorestone:/data
    depends_on:
      database:
        condition: service_healthy

  database:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: lorestone
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that first makes the database listens on its socket alone.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "lorestone"]
      interval: 2s
      retries: 30

volumes:
  lorestone:
  database:
