#!/bin/sh
# Runs kg with the user and password from the secret that Neo4j reads, which holds neo4j/PASSWORD.
set -eu
secret=${NEO4J_AUTH_FILE:-/run/secrets/neo4j_auth}
if [ -f "$secret" ]; then
  auth=$(cat "$secret")
  export NEO4J_USERNAME="${auth%%/*}" NEO4J_PASSWORD="${auth#*/}"
fi
exec kg "$@"
