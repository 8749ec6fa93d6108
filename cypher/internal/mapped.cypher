// The maps and successions of $ids, in both directions, with the concept at their other end.
UNWIND $ids AS via
MATCH (concept:Concept {id: via})-[edge:MAPS_TO|REPLACED_BY]-(other:Concept)
RETURN via, other.id AS id, other.name AS name, coalesce(other.retired, false) AS retired,
  type(edge) AS type, startNode(edge) = concept AS outgoing, edge.approximate AS approximate,
  edge.combination AS combination, edge.association AS association, edge.source AS source
ORDER BY id, coalesce(combination, false), coalesce(approximate, false), via, outgoing DESC, source
