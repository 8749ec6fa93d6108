// Every upward edge that can be reached from one of $ids.
MATCH (concept:Concept) WHERE concept.id IN $ids
MATCH (concept)-[:`HIERARCHICAL`*0..]->(child:Concept)
WITH DISTINCT child
MATCH (child)-[edge:`HIERARCHICAL`]->(parent:Concept)
RETURN type(edge) AS type, child.id AS start, parent.id AS end
