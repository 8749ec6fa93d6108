// Up to format version 4, each concept had its `place` in the lists and clusters.
DROP INDEX kg_concept_place IF EXISTS
