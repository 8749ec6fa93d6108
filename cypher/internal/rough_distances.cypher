// For each of $others that has a vector, its distances from those of $ids, which must all have one.
// They are from float32, which is many times as quick as distances.cypher.
MATCH (run:Run {managed: true})
WITH run, COLLECT {
  UNWIND $ids AS id
  MATCH (one:Concept {id: id})
  RETURN one {.embedding, room: 1 - run.curvature * reduce(sum = 0.0, x IN one.embedding | sum + x * x)}
} AS origins
UNWIND $others AS id
MATCH (other:Concept {id: id}) WHERE other.run IS NOT NULL
WITH run, origins, id, other.embedding AS v
WITH run, origins, id, v, 1 - run.curvature * reduce(sum = 0.0, x IN v | sum + x * x) AS room
WITH run, id, [one IN origins
  | 2 * run.curvature * (1 / vector.similarity.euclidean(one.embedding, v) - 1) / (one.room * room)] AS xs
RETURN id, [x IN xs | log(1 + x + sqrt(x * (x + 2))) / sqrt(run.curvature)] AS distances
