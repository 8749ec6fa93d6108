#!/bin/sh
# Makes what compose.yaml needs beside it: a password, a folder for your files, and your user's id.
set -eu
cd "$(dirname "$0")"
mkdir -p files secrets
# The folder keeps other users out. The file has to be readable, for the containers' own users.
chmod 700 secrets
if [ ! -s secrets/neo4j_auth ]; then
  echo "neo4j/$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')" > secrets/neo4j_auth
fi
chmod 644 secrets/neo4j_auth
grep -qs '^KG_USER=' .env || echo "KG_USER=$(id -u):$(id -g)" >> .env
echo "Neo4j's user and password are in $PWD/secrets/neo4j_auth"
