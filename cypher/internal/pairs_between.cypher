// The co-occurrences in all notes between one of $ids and one of $others, the largest count first.
MATCH (one:Concept)-[pair:CO_OCCURS_WITH|CATEGORY_CO_OCCURS_WITH]-(other:Concept)
WHERE one.id IN $ids AND other.id IN $others AND coalesce(pair.stratum, 'all') = 'all'
RETURN one.id AS one, other.id AS other, pair.count AS count, pair.npmi AS npmi, pair.corpus AS corpus
ORDER BY count DESC, corpus
