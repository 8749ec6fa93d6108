// Sets the column $embedding on the concepts $id, for $run. Plain SET stores float64, and the
// procedure float32, which takes half the space: $single says that it loses nothing.
UNWIND range(0, size($id) - 1) AS row
MATCH (concept:Concept {id: $id[row]})
SET concept.run = $run, concept.embedding = CASE WHEN NOT $single THEN $embedding[row] END
REMOVE concept.room, concept.place, concept.near // of format versions up to 4
WITH concept, row WHERE $single
CALL db.create.setNodeVectorProperty(concept, 'embedding', $embedding[row])
