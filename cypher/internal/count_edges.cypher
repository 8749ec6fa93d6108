// Edges by type.
MATCH (:Concept)-[edge:IS_A|GROUPED_IN|MAPS_TO|REPLACED_BY|INDICATED_FOR|CO_OCCURS_WITH]->(:Concept)
RETURN type(edge) AS type, count(*) AS edges
ORDER BY type
