// Makes ids unique, and quick to find.
CREATE CONSTRAINT kg_concept_id IF NOT EXISTS FOR (concept:Concept) REQUIRE concept.id IS UNIQUE
