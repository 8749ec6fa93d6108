// The edges of $id, co-occurrence aside, with the concept at their other end.
MATCH (concept:Concept {id: $id})-[edge:IS_A|GROUPED_IN|MAPS_TO|INDICATED_FOR]-(other:Concept)
RETURN type(edge) AS type, startNode(edge) = concept AS outgoing, other.id AS id,
  other.name AS name, edge.inferred AS inferred, edge.source AS source,
  edge.ingredient AS ingredient, edge.range AS range
ORDER BY id, source, ingredient
