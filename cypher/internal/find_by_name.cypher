// The concepts with $text, which is in lower case, as their name or as a synonym. This scans all.
MATCH (concept:Concept)
WITH concept, toLower(concept.name) = $text AS own
WHERE own OR any(term IN concept.synonyms WHERE toLower(term) = $text)
RETURN concept.id AS id, own
