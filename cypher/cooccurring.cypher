// The concepts that share notes with a concept, by NPMI: a row for each corpus that has the pair.
// $id: the concept. $k: how many. $system, $corpus: one to keep to, or null for all.
// :param {id: 'ICD10CM:E11.21', k: 10, system: null, corpus: null}
// Defaults: {"k": 10, "system": null, "corpus": null}
//
// A category with codes below it, such as I50, has the counts of them all, with other categories.
MATCH (origin:Concept {id: $id})
WITH origin, CASE WHEN EXISTS { (origin)<-[:IS_A]-() } THEN COLLECT {
  MATCH (origin)-[pair:CATEGORY_CO_OCCURS_WITH]-() RETURN DISTINCT pair.corpus
} ELSE [] END AS rolled_up
MATCH (origin)-[pair:CO_OCCURS_WITH|CATEGORY_CO_OCCURS_WITH]-(other:Concept)
WHERE CASE WHEN pair.corpus IN rolled_up THEN pair:CATEGORY_CO_OCCURS_WITH ELSE pair.stratum = 'all' END
  AND ($system IS NULL OR other.system = $system) AND ($corpus IS NULL OR pair.corpus = $corpus)
RETURN other.id AS id, other.name AS name, pair.npmi AS score, pair.count AS count,
  pair.corpus AS corpus, other.retired AS retired
ORDER BY score DESC, count DESC, id, corpus
LIMIT toInteger($k)
