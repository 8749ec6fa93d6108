"""Counts the concepts that share notes, and their NPMI. It knows neither files nor Neo4j."""
