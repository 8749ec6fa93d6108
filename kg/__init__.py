"""Clinical ontologies in Neo4j: loading, export to PyG, training runs and queries."""

# Silences a warning of torch-geometric's, and so must come before any import of that.
import hcoe  # noqa: F401
