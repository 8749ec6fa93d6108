// The maps and successors of $ids, in both directions, with the concept at their other end.
// A map's value is left out: a family history of diabetes is no code for diabetes.
UNWIND $ids AS via
MATCH (concept:Concept {id: via})-[edge:MAPS_TO|REPLACED_BY]-(other:Concept)
WHERE coalesce(edge.association, '') <> 'value'
RETURN DISTINCT via, other.id AS id, other.name AS name, coalesce(other.retired, false) AS retired,
  type(edge) AS type, startNode(edge) = concept AS outgoing, edge.approximate AS approximate,
  edge.combination AS combination, edge.association AS association, edge.source AS source
ORDER BY id, coalesce(combination, false), coalesce(approximate, false), via, outgoing DESC, source
