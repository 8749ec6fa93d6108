// How many edges leave each concept, in the order of the ids.
MATCH (concept:Concept) WHERE concept.id > ''
WITH concept ORDER BY concept.id
RETURN collect(COUNT { (concept)-->() }) AS edges
