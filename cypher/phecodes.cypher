// The PheCodes that a code maps to, of PheCode 1.2 and PhecodeX, and those that they roll up to.
// $id: an ICD code.
// :param {id: 'ICD10CM:E11.21'}
MATCH (:Concept {id: $id})-[:MAPS_TO]->(mapped:Concept)
WHERE mapped.system IN ['PHECODE', 'PHECODEX']
MATCH way = (mapped)-[:IS_A*0..]->(phecode:Concept)
RETURN phecode.id AS id, phecode.name AS name, min(length(way)) > 0 AS rolled_up
ORDER BY rolled_up, id
