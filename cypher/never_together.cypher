// Concepts that are similar in meaning to a concept and in its corpus, but not seen together with it.
// $id: the concept. $k: how many. $corpus: one to keep to, or null for all.
// :param {id: 'ICD10CM:E11.21', k: 10, corpus: null}
// Defaults: {"k": 10, "corpus": null}
// Note: Only concepts that have edges in a corpus take part, this one too.
//
// Both concepts have edges in the corpus, and none joins the two. They may still share a few notes:
// a pair under --min-count, or beyond --max-edges, has no edge. The nearest 20,000 or so are tried.
// `stale`: a load has renamed, moved or relinked one of the two since its vector was made.
// related.cypher explains the clusters.
OPTIONAL MATCH (graph:KgGraph)
WITH graph.publication AS publication, $id AS asked
CALL (publication, asked) {
  MATCH (run:Run {managed: true}), (origin:Concept {id: asked})
  WHERE publication IS NOT NULL AND origin.run IS NOT NULL
  WITH run, origin, origin.embedding AS u, COLLECT {
    MATCH (origin)-[pair:CO_OCCURS_WITH]-() WHERE pair.corpus = coalesce($corpus, pair.corpus)
    RETURN DISTINCT pair.corpus
  } AS corpora WHERE corpora <> []
  UNWIND run.systems AS system
  MATCH (cluster:KgCell {system: system})
  WITH run, origin, u, corpora, cluster
  ORDER BY (1 / vector.similarity.euclidean(u, cluster.centre) - 1) / cluster.room
  WITH run, origin, u, corpora, coalesce(cluster.ids, COLLECT {
    UNWIND range(cluster.first, cluster.first + size(cluster.offsets) - 1) AS place
    MATCH (old:Concept {place: place}) RETURN old.id
  }) AS ids
  UNWIND ids AS id
  WITH run, origin, u, corpora, id LIMIT 20000
  MATCH (node:Concept {id: id}) WHERE node <> origin AND node.run IS NOT NULL
  UNWIND corpora AS corpus
  WITH run, origin, u, node, corpus
  WHERE EXISTS { (node)-[:CO_OCCURS_WITH {corpus: corpus}]-() }
    AND NOT EXISTS { (node)-[:CO_OCCURS_WITH {corpus: corpus}]-(origin) }
  WITH run, origin, u, node, corpus, node.embedding AS v
  WITH run, node, corpus,
    2 * run.curvature * reduce(sum = 0.0, i IN range(0, size(u) - 1) | sum + (u[i] - v[i]) ^ 2)
      / (1 - run.curvature * reduce(sum = 0.0, x IN u | sum + x * x))
      / (1 - run.curvature * reduce(sum = 0.0, x IN v | sum + x * x)) AS x
  WITH node, corpus, log(1 + x + sqrt(x * (x + 2))) / sqrt(run.curvature) AS distance
  ORDER BY distance, node.id, corpus LIMIT toInteger($k)
  RETURN collect(node {.id, .name, .retired, distance: distance, corpus: corpus}) AS rows
}

// The answer counts only if the same vectors were served throughout. Cypher cannot raise an error,
// but date() quotes a text that it refuses.
OPTIONAL MATCH (now:KgGraph)
WITH rows, asked WHERE CASE WHEN now.publication = publication THEN true ELSE
  date('The vectors are not complete. Run: ' + coalesce('kg publish ' + now.run, 'kg train')) IS NULL END
OPTIONAL MATCH (basis:KgBasis)
UNWIND rows AS row
RETURN row.id AS id, row.name AS name, row.distance AS distance, row.corpus AS corpus,
  row.retired AS retired, any(id IN basis.stale WHERE id IN [asked, row.id]) AS stale
