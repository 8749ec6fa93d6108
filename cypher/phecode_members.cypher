// The codes that map to a PheCode, or to one that rolls up to it.
// $id: the PheCode. $system: a system to keep to, or null for all.
// For: PHECODE, PHECODEX
// :param {id: 'PHECODE:250.2', system: null}
// Defaults: {"system": null}
MATCH (:Concept {id: $id})<-[:IS_A*0..]-(phecode:Concept)<-[:MAPS_TO]-(member:Concept)
WHERE phecode.system IN ['PHECODE', 'PHECODEX'] AND ($system IS NULL OR member.system = $system)
WITH member, phecode ORDER BY phecode.id
RETURN member.id AS id, member.name AS name, collect(DISTINCT phecode.id) AS phecodes,
  member.retired AS retired
ORDER BY id
