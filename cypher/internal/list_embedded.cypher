// The concepts that have a vector.
MATCH (concept:Concept) WHERE concept.run IS NOT NULL
RETURN concept.id AS id
