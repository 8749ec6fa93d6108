// The distance from the nearest of $ids to each of $others that has a vector, the nearest first.
MATCH (run:Run {managed: true}), (one:Concept), (other:Concept)
WHERE one.id IN $ids AND other.id IN $others AND one.run IS NOT NULL AND other.run IS NOT NULL
WITH run, one, other, one.embedding AS u, other.embedding AS v
WITH run, other,
  min(2 * run.curvature * reduce(sum = 0.0, i IN range(0, size(u) - 1) | sum + (u[i] - v[i]) ^ 2)
    / (one.room * other.room)) AS x
RETURN other.id AS id, other.name AS name, coalesce(other.retired, false) AS retired,
  log(1 + x + sqrt(x * (x + 2))) / sqrt(run.curvature) AS distance
ORDER BY distance, id
