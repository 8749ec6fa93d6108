// Those of $ids that exist.
UNWIND $ids AS id
MATCH (concept:Concept {id: id})
RETURN id, concept.name AS name, concept.run AS run, coalesce(concept.retired, false) AS retired
ORDER BY id
