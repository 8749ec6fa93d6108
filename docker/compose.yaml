# Neo4j and kg. docs/database.md has the commands that set it up.
name: clinical-kg

services:
  neo4j:
    image: neo4j:5.26-community
    restart: unless-stopped
    stop_grace_period: 2m
    ports:
      - "127.0.0.1:7474:7474"
      - "127.0.0.1:7687:7687"
    secrets: [neo4j_auth]
    environment:
      NEO4J_AUTH_FILE: /run/secrets/neo4j_auth
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_server_bolt_telemetry_enabled: "false"
      NEO4J_server_default__advertised__address: 127.0.0.1
      NEO4J_server_memory_heap_max__size: 2g
      NEO4J_server_memory_pagecache_size: 1g
      NEO4J_db_tx__log_rotation_retention__policy: keep_none
      # The Browser calls analytics and font hosts even with telemetry off. Only this stops it.
      NEO4J_dbms_security_http__static__content__security__policy__header: >-
        default-src 'self'; script-src 'self'; img-src 'self' data:;
        style-src 'self' 'unsafe-inline'; font-src 'self' data:; base-uri 'none';
        object-src 'none'; frame-ancestors 'none';
        connect-src 'self' ws://127.0.0.1:7687 ws://localhost:7687 http://127.0.0.1:7687
    volumes:
      - graph:/data
    healthcheck:
      test: [CMD, wget, --quiet, --output-document=/dev/null, "http://127.0.0.1:7474"]
      interval: 5s
      timeout: 5s
      retries: 10
      start_period: 2m

  kg:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    profiles: [kg] # started by `docker compose run`, and not by `up`
    depends_on:
      neo4j:
        condition: service_healthy
    # So that the addresses that kg prints are also the host's.
    network_mode: service:neo4j
    # Your own user, so that kg can write to the folder below and its files are yours.
    user: "${KG_USER:-1000:1000}"
    secrets: [neo4j_auth]
    environment:
      NEO4J_URI: bolt://127.0.0.1:7687
    volumes:
      - runs:/var/lib/kg
      - "${KG_FILES:-./files}:/files"

secrets:
  neo4j_auth:
    file: ./secrets/neo4j_auth

volumes:
  graph:
  runs:
