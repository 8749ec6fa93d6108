// The concepts that share notes with a concept, by NPMI: a row for each corpus that has the pair.
// $id: the concept. $k: how many. $system, $corpus: one to keep to, or null for all.
// :param {id: 'ICD10CM:E11.21', k: 10, system: null, corpus: null}
// Defaults: {"k": 10, "system": null, "corpus": null}
MATCH (:Concept {id: $id})-[pair:CO_OCCURS_WITH {stratum: 'all'}]-(other:Concept)
WHERE ($system IS NULL OR other.system = $system) AND ($corpus IS NULL OR pair.corpus = $corpus)
RETURN other.id AS id, other.name AS name, pair.npmi AS score, pair.count AS count,
  pair.corpus AS corpus, other.retired AS retired
ORDER BY score DESC, count DESC, id, corpus
LIMIT toInteger($k)
