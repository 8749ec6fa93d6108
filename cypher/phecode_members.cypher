// The codes that map to a PheCode, or to one that rolls up to it.
// $id: the PheCode. $system: a system to keep to, or null for all.
// For: PHECODE, PHECODEX
// :param {id: 'PHECODE:250.2', system: null}
// Defaults: {"system": null}
// Note: With `inferred_from`, the map lacks this code, and has that ancestor. Most such codes are newer.
MATCH (:Concept {id: $id})<-[:IS_A*0..]-(phecode:Concept)<-[:MAPS_TO]-(listed:Concept)
WHERE phecode.system IN ['PHECODE', 'PHECODEX'] AND ($system IS NULL OR listed.system = $system)
MATCH way = (listed)<-[:IS_A*0..]-(member:Concept)
WHERE none(code IN nodes(way)[1..] WHERE EXISTS { (code)-[:MAPS_TO]->({system: phecode.system}) })
WITH member, listed, phecode ORDER BY phecode.id
RETURN member.id AS id, member.name AS name, collect(DISTINCT phecode.id) AS phecodes,
  CASE WHEN listed <> member THEN listed.id END AS inferred_from, member.retired AS retired
ORDER BY id
