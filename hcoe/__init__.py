"""Hyperbolic clinical ontology embeddings: tensors and PyG graphs in, tensors out."""

import os
import warnings

# Between two operations torch's threads spin for milliseconds. If other programs share the cores,
# that keeps the working thread from running. These settings count if torch is imported later.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")
os.environ.setdefault("KMP_BLOCKTIME", "0")

# geoopt and torch-geometric call torch.jit.script on import. Users can do nothing about it.
warnings.filterwarnings("ignore", message=".*torch.jit.script.*")
