// One index for each system, since Neo4j 5 filters only after a search. A label cannot be a
// parameter here: put the system's in place of `SYSTEM`.
CREATE VECTOR INDEX $name FOR (concept:`SYSTEM`) ON concept.embedding
OPTIONS {indexConfig: {
  `vector.dimensions`: $dimension,
  `vector.similarity_function`: 'euclidean',
  `vector.quantization.enabled`: false
}}
