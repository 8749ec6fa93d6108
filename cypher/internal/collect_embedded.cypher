// One row with the ids of the concepts that have a vector. A row for each takes ten times as long.
MATCH (concept:Concept) WHERE concept.run IS NOT NULL
RETURN collect(concept.id) AS ids
