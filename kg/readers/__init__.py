"""Readers, which turn files into plain tables of statements and know nothing of Neo4j."""
