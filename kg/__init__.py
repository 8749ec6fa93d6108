"""Clinical ontologies in Neo4j: loading, export to PyG, training runs and queries."""
