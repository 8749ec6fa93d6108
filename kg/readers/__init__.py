"""From a file to plain tables of statements. No reader knows of Neo4j."""
