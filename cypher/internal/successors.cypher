// Every edge to a successor that can be reached from one of $ids.
MATCH (concept:Concept) WHERE concept.id IN $ids
MATCH (concept)-[:REPLACED_BY*0..]->(old:Concept)
WITH DISTINCT old
MATCH (old)-[edge:REPLACED_BY]->(new:Concept)
RETURN type(edge) AS type, old.id AS start, new.id AS end, edge.association AS association
