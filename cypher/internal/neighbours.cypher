// The edges of $id, but for symmetric ones such as co-occurrence, with the concept at their other end.
MATCH (concept:Concept {id: $id})-[edge:`DIRECTED`]-(other:Concept)
// A graph of format version 1 has links from ranges over several categories until its next load.
WHERE edge.range IS NULL OR edge.range =~ '([^.]+)([.].*)?-\\1([.].*)?'
RETURN type(edge) AS type, startNode(edge) = concept AS outgoing, other.id AS id,
  other.name AS name, coalesce(other.retired, false) AS retired, properties(edge) AS properties
ORDER BY id, edge.source, edge.ingredient, edge.association, edge.scenario, edge.choice_list
