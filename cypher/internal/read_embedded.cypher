// One row, with a column for each of the id, name and state of the concepts that have a vector.
MATCH (concept:Concept) WHERE concept.run IS NOT NULL AND concept.name IS NOT NULL
RETURN collect(concept.id) AS id, collect(concept.name) AS name,
  collect(coalesce(concept.retired, false)) AS retired
