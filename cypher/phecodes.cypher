// The PheCodes that a code maps to, of PheCode 1.2 and PhecodeX, and those that they roll up to.
// $id: an ICD code.
// For: ICD10CM, ICD9CM, ICD10
// :param {id: 'ICD10CM:E11.21'}
// Note: With `inferred_from`, the map lacks this code, and the row is that of its nearest ancestor.
MATCH (origin:Concept {id: $id})
UNWIND ['PHECODE', 'PHECODEX'] AS system
CALL (origin, system) {
  MATCH way = (origin)-[:IS_A*0..]->(listed:Concept)
  WHERE EXISTS { (listed)-[:MAPS_TO]->({system: system}) }
  RETURN listed ORDER BY length(way) LIMIT 1
}
MATCH (listed)-[:MAPS_TO]->(mapped:Concept) WHERE mapped.system = system
MATCH way = (mapped)-[:IS_A*0..]->(phecode:Concept)
RETURN phecode.id AS id, phecode.name AS name, min(length(way)) > 0 AS rolled_up,
  CASE WHEN listed <> origin THEN listed.id END AS inferred_from
ORDER BY rolled_up, id
