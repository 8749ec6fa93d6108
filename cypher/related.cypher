// The nearest concepts in the Poincaré ball, with their exact distances.
// $id: the concept. $k: how many. $system: a system to search, or null for all.
// :param {id: 'ICD10CM:E11.21', k: 10, system: null}
// Defaults: {"k": 10, "system": null}
//
// Seen from u, the distance to v grows with |u - v| / sqrt(room of v): call that v's reach.
// A score is 1 / (1 + |u - v|²) in float32, which gives |u - v| to within `slack`.
// Neo4j Browser passes $k as a float, hence toInteger.
MATCH (origin:Concept {id: $id})
MATCH (run:Run {managed: true, name: origin.run})
WITH origin, origin.embedding AS u, run.curvature AS curvature, 0.001 AS slack,
  [name IN run.systems WHERE $system IS NULL OR name = $system] AS systems

// 1. A shortlist sets the bar: k concepts are known to be within it. The list has what is near
// by Euclid and what is near the centre, which from the rim is often the nearest by Poincaré.
CALL (origin, u, slack, systems) {
  UNWIND systems AS system
  CALL (u, system) {
    CALL db.index.vector.queryNodes('kg_embedding_' + system, 100 + 2 * toInteger($k), u)
    YIELD node, score WHERE node.central IS NULL
    RETURN node, score
    UNION ALL
    MATCH (node:Concept {central: system})
    RETURN node, vector.similarity.euclidean(u, node.embedding) AS score
  }
  WITH node, score WHERE node <> origin
  WITH (sqrt(1 / score - 1) + slack) / sqrt(node.room) AS reach ORDER BY reach LIMIT toInteger($k)
  RETURN CASE count(reach) WHEN $k THEN max(reach) ELSE Infinity END AS bar
}

// 2. A shortlist can miss. So open every cell that could hold a concept within the bar.
MATCH (cell:KgCell)
WHERE cell.system IN systems
  AND sqrt(1 / vector.similarity.euclidean(u, cell.centre) - 1) - slack - cell.radius
    <= bar * sqrt(cell.room)
CALL (u, slack, bar, cell) {
  MATCH (node:Concept {cell: cell.number})
  WHERE sqrt(1 / vector.similarity.euclidean(u, node.embedding) - 1) - slack <= bar * sqrt(node.room)
  RETURN node, node.embedding AS v
}

// 3. Rank what is left in float64, by acosh(1 + x), which Cypher has to spell out.
WITH node, curvature,
  2 * curvature * reduce(sum = 0.0, i IN range(0, size(u) - 1) | sum + (u[i] - v[i]) ^ 2)
    / (origin.room * node.room) AS x
WHERE node <> origin
RETURN node.id AS id, node.name AS name,
  log(1 + x + sqrt(x * (x + 2))) / sqrt(curvature) AS distance, node.retired AS retired
ORDER BY distance, id
LIMIT toInteger($k)
