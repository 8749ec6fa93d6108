// Finds a system's central concepts without a scan.
CREATE INDEX kg_concept_central IF NOT EXISTS FOR (concept:Concept) ON concept.central
