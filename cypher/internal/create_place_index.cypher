// Finds a cell's concepts without a scan.
CREATE INDEX kg_concept_cell IF NOT EXISTS FOR (concept:Concept) ON concept.cell
