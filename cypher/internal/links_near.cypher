// The drug links of $id, of the diagnoses below it, and of its ancestors, with the steps up to those.
MATCH (origin:Concept {id: $id})
CALL (origin) {
  MATCH (origin)<-[:IS_A*0..]-(inner:Concept)
  WITH DISTINCT inner
  MATCH (inner)<-[:GROUPED_IN*0..1]-(diagnosis:Concept)
  RETURN diagnosis, 0 AS steps
  UNION
  MATCH way = (origin)-[:IS_A*]->(diagnosis:Concept)
  RETURN diagnosis, min(length(way)) AS steps
}
MATCH (diagnosis)<-[link:INDICATED_FOR]-(drug:Concept)
WHERE link.range IS NULL OR link.range =~ '([^.]+)([.].*)?-\\1([.].*)?'
OPTIONAL MATCH (category:Concept {id: split(diagnosis.id, '.')[0]})
RETURN DISTINCT drug.id AS drug, diagnosis.id AS id, diagnosis.name AS name,
  category.name AS category, link.source AS source, steps, diagnosis <> origin AS other
ORDER BY steps, other, id, drug, source
