"""The local Neo4j: its jars, its settings and its process."""
