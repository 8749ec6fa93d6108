// The distance from the nearest of $ids to each of $others that has a vector, the nearest first.
MATCH (run:Run {managed: true})
WITH run, [ids IN [$ids, $others] | COLLECT {
  MATCH (concept:Concept) WHERE concept.id IN ids AND concept.run IS NOT NULL
  WITH concept, concept.embedding AS v
  RETURN {concept: concept, v: v, room: 1 - run.curvature * reduce(sum = 0.0, x IN v | sum + x * x)}
}] AS sides
UNWIND sides[1] AS other
UNWIND sides[0] AS one
WITH run, other.concept AS concept, one.v AS u, other.v AS v, one.room * other.room AS rooms
WITH run, concept,
  min(2 * run.curvature * reduce(sum = 0.0, i IN range(0, size(u) - 1) | sum + (u[i] - v[i]) ^ 2) / rooms) AS x
RETURN concept.id AS id, concept.name AS name, coalesce(concept.retired, false) AS retired,
  log(1 + x + sqrt(x * (x + 2))) / sqrt(run.curvature) AS distance
ORDER BY distance, id
