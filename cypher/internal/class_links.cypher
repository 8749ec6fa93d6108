// The links of all drugs at or below each of $ids, with the names of the diagnosis and its category.
UNWIND $ids AS class
MATCH (:Concept {id: class})<-[:IS_A*0..]-(drug:Concept)-[link:INDICATED_FOR]->(diagnosis:Concept)
// A graph of format version 1 has links from ranges over several categories until its next load.
WHERE link.range IS NULL OR link.range =~ '([^.]+)([.].*)?-\\1([.].*)?'
OPTIONAL MATCH (category:Concept {id: split(diagnosis.id, '.')[0]})
RETURN DISTINCT class, drug.id AS drug, diagnosis.id AS id, diagnosis.name AS name,
  category.name AS category, link.source AS source
ORDER BY class, drug, id, source
