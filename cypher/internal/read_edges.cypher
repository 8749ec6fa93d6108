// Every edge of the five types between concepts.
MATCH (start:Concept)-[edge:IS_A|GROUPED_IN|MAPS_TO|INDICATED_FOR|CO_OCCURS_WITH]->(end:Concept)
RETURN type(edge) AS type, start.id AS start, end.id AS end, properties(edge) AS properties
