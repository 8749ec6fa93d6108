// The concepts above a concept: its own hierarchy, and its own groups, as in CCS, with those above.
// $id: the concept.
// :param {id: 'ICD10CM:E11.21'}
//
// An ancestor's group is left out, since it need not be this code's.
MATCH (origin:Concept {id: $id})-[grouping:GROUPED_IN*0..1]->(start:Concept)
CALL (start) {
  MATCH way = (start)-[:IS_A*0..]->(ancestor:Concept)
  RETURN ancestor, min(length(way)) AS steps
}
WITH origin, ancestor, min(steps + size(grouping)) AS steps WHERE ancestor <> origin
RETURN ancestor.id AS id, ancestor.name AS name, steps, ancestor.retired AS retired
ORDER BY steps, id
