// The nearest concepts in the Poincaré ball, with their exact distances.
// $id: the concept. $k: how many. $system: a system to search, or null for all.
// :param {id: 'ICD10CM:E11.21', k: 10, system: null}
// Defaults: {"k": 10, "system": null}
MATCH (origin:Concept {id: $id})
MATCH (run:Run {managed: true, name: origin.run})
UNWIND [name IN run.systems WHERE $system IS NULL OR name = $system] AS system
// The shortlist: what is near in Euclidean terms, and what is near the centre. Seen from the
// rim, a central concept is far by Euclid and often the nearest by Poincaré.
CALL (origin, system) {
  CALL db.index.vector.queryNodes('kg_embedding_' + system, 500 + 5 * $k, origin.embedding)
  YIELD node, score
  WHERE node.central IS NULL
  RETURN node, score
  UNION ALL
  MATCH (node:Concept {central: system})
  RETURN node, vector.similarity.euclidean(origin.embedding, node.embedding) AS score
}
// Distance grows with |u - v|² / room(v), and score is 1 / (1 + |u - v|²) in float32.
// Whatever could be among the first k, given that rounding, gets an exact distance.
WITH origin, run, node, 1 / score - 1 AS gap
WHERE node <> origin
WITH origin, run, node, gap, 3e-7 + 2e-6 * sqrt(abs(gap)) + 1e-5 * gap AS rounding
WITH origin, run, node, (gap - rounding) / node.room AS least, (gap + rounding) / node.room AS most
ORDER BY most
WITH origin, run, collect({node: node, least: least, most: most}) AS shortlist
WITH origin, run, shortlist, last(shortlist[..$k]).most AS bar
UNWIND [entry IN shortlist WHERE entry.least <= bar | entry.node] AS node
WITH origin, run, node, origin.embedding AS u, node.embedding AS v
WITH run, node,
  2 * run.curvature * reduce(sum = 0.0, i IN range(0, size(u) - 1) | sum + (u[i] - v[i]) ^ 2)
    / (origin.room * node.room) AS x
// acosh(1 + x), which Cypher lacks.
RETURN node.id AS id, node.name AS name, log(1 + x + sqrt(x * (x + 2))) / sqrt(run.curvature) AS distance
ORDER BY distance, id
LIMIT $k
