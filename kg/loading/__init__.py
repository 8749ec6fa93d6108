"""From the statements of all loaded sources to the graph in Neo4j."""
