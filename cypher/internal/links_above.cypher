// The drug links of the ancestors of $id, the nearest first, in the columns of neighbours.cypher.
// A class that stands for one substance in a link passes that link on to no other.
MATCH way = (:Concept {id: $id})-[:IS_A*]->(ancestor:Concept)
WITH ancestor, min(length(way)) AS steps
MATCH (ancestor)-[edge:INDICATED_FOR]-(other:Concept)
// A graph of format version 1 has links from ranges over several categories until its next load.
WHERE (edge.range IS NULL OR edge.range =~ '([^.]+)([.].*)?-\\1([.].*)?')
  AND (endNode(edge) = ancestor OR edge.ingredient IS NULL)
RETURN type(edge) AS type, startNode(edge) = ancestor AS outgoing, other.id AS id,
  other.name AS name, coalesce(other.retired, false) AS retired,
  edge {.*, inherited_from: ancestor.id} AS properties
ORDER BY steps, id, edge.source, edge.ingredient
