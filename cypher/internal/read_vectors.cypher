// The vectors of the concepts whose ids are $ids.
UNWIND $ids AS id
MATCH (concept:Concept {id: id})
RETURN id, concept.name AS name, concept.embedding AS embedding
