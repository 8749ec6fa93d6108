// One row, with columns for those of $ids that have a vector and a name: the vector's two ends.
UNWIND $ids AS id
MATCH (concept:Concept {id: id})
WITH id, concept.name AS name, concept.embedding AS v WHERE v[0] IS NOT NULL AND name IS NOT NULL
RETURN collect(id) AS id, collect(name) AS name, collect(v[0]) AS first, collect(v[-1]) AS last
