// The Poincaré distance between two concepts. It is null if one of them has no vector.
// $id, $other_id: the concepts.
// :param {id: 'ICD10CM:E11.21', other_id: 'ICD10CM:E11.9'}
//
// `stale`: a load has renamed, moved or relinked one of them since its vector was made.
OPTIONAL MATCH (graph:KgGraph)
WITH graph.publication AS publication, [$id, $other_id] AS asked
CALL (asked) {
  MATCH (run:Run {managed: true}), (one:Concept {id: asked[0]}), (other:Concept {id: asked[1]})
  WITH run, one, other, one.embedding AS u, other.embedding AS v
  WITH run, one, other,
    2 * run.curvature * reduce(sum = 0.0, i IN range(0, size(u) - 1) | sum + (u[i] - v[i]) ^ 2)
      / (1 - run.curvature * reduce(sum = 0.0, x IN u | sum + x * x))
      / (1 - run.curvature * reduce(sum = 0.0, x IN v | sum + x * x)) AS x
  RETURN collect([one, other, log(1 + x + sqrt(x * (x + 2))) / sqrt(run.curvature)]) AS rows
}

// The answer counts only if the same vectors were served throughout. Cypher cannot raise an error,
// but date() quotes a text that it refuses.
OPTIONAL MATCH (now:KgGraph)
WITH rows, asked WHERE CASE WHEN now.publication = publication THEN true ELSE
  date('The vectors are not complete. Run: ' + coalesce('kg publish ' + now.run, 'kg train')) IS NULL END
OPTIONAL MATCH (basis:KgBasis)
UNWIND rows AS row
RETURN row[0].id AS id, row[0].name AS name, row[1].id AS other_id, row[1].name AS other_name,
  row[2] AS distance, any(id IN basis.stale WHERE id IN asked) AS stale
