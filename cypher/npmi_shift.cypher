// The pairs whose NPMI moves most from early to late notes. This reads every pair of the graph.
// $k: how many. $corpus: one to keep to, or null for all. $min_count: notes needed in each stratum.
// :param {k: 20, corpus: null, min_count: 1}
// Defaults: {"k": 20, "corpus": null, "min_count": 1}
// Note: It needs a corpus whose notes have times and stays, and so early and late edges.
//
// A pair that has an edge in one stratum only has no NPMI in the other, and is left out.
MATCH (first:Concept)-[pair:CO_OCCURS_WITH]->(second:Concept)
WHERE pair.stratum IN ['early', 'late'] AND pair.count >= $min_count
  AND ($corpus IS NULL OR pair.corpus = $corpus)
WITH first, second, pair.corpus AS corpus,
  max(CASE pair.stratum WHEN 'early' THEN [pair.npmi, pair.count] END) AS early,
  max(CASE pair.stratum WHEN 'late' THEN [pair.npmi, pair.count] END) AS late
WHERE early IS NOT NULL AND late IS NOT NULL
RETURN first.id AS id, first.name AS name, second.id AS other_id, second.name AS other_name,
  early[0] AS early, late[0] AS late, late[0] - early[0] AS change,
  early[1] AS early_count, late[1] AS late_count, corpus
ORDER BY abs(change) DESC, id, other_id, corpus
LIMIT toInteger($k)
