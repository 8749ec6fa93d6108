"""A graph of concepts as tensors: its hierarchy, its names and its pairs."""
