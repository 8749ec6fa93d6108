"""MIMIC-IV's and Synthea's tables as a cohort. None of it goes into the graph."""
