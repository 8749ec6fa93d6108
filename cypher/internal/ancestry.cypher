// Every upward edge that can be reached from $id.
MATCH (:Concept {id: $id})-[:IS_A|GROUPED_IN*0..]->(child:Concept)
WITH DISTINCT child
MATCH (child)-[edge:IS_A|GROUPED_IN]->(parent:Concept)
RETURN type(edge) AS type, child.id AS start, parent.id AS end
