"""Benchmarks on the loaded graph, and their reports."""
