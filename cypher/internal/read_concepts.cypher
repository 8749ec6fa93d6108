// Every concept, without its vector.
MATCH (concept:Concept)
RETURN concept.id AS id, concept.name AS name, coalesce(concept.managed, false) AS managed
