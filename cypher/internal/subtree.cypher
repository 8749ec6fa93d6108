// $id and its descendants, each with its parents and its CCS category.
MATCH (:Concept {id: $id})<-[:IS_A*0..]-(inner:Concept)
WITH DISTINCT inner
MATCH (inner)<-[:GROUPED_IN*0..1]-(concept:Concept)
RETURN concept.id AS id, concept.name AS name, concept.run IS NOT NULL AS embedded,
  COLLECT { MATCH (concept)-[:IS_A|GROUPED_IN]->(up:Concept) RETURN up.id ORDER BY up.id } AS above
ORDER BY id
