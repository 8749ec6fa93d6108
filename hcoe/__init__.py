"""Hyperbolic clinical ontology embeddings: tensors and PyG graphs in, tensors out."""

import warnings

# geoopt and torch-geometric call torch.jit.script on import. Users can do nothing about it.
warnings.filterwarnings("ignore", message=".*torch.jit.script.*")
