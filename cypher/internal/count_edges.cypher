// Edges by type.
MATCH (:Concept)-[edge:`EDGE_TYPES`]->(:Concept)
RETURN type(edge) AS type, count(*) AS edges
ORDER BY type
