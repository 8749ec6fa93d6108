"""Frozen language models that turn names into features, and their cache."""
