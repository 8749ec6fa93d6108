"""Reads patients' records as a cohort. None of it goes into the graph."""
