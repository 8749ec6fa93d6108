// Finds the concepts of a list or a cluster without a scan.
CREATE INDEX kg_concept_place IF NOT EXISTS FOR (concept:Concept) ON concept.place
