// The concepts with $text, which is in lower case, as their name or as a synonym. This scans all.
// `as_typed`: in the case of $typed, too.
MATCH (concept:Concept)
WITH concept, toLower(concept.name) = $text AS own
WHERE own OR any(term IN concept.synonyms WHERE toLower(term) = $text)
RETURN concept.id AS id, own, $typed IN coalesce(concept.synonyms, []) + concept.name AS as_typed
