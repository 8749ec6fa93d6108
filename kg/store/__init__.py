"""The connection to Neo4j, and what the graph records about itself."""
