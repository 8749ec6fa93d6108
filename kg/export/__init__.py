"""The graph out of Neo4j: as PyG, as networkx, and its vectors as a table."""
