"""HCOE as published: an affine map for each level, and a two-sided triplet loss."""
