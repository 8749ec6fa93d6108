// Creates edges from the columns $start and $end, which are positions in $ids, and $kind, which are
// positions in $kinds of properties. If an id is missing, no edge is made. Put the edges' type in
// place of `NAME`: in Neo4j 5.26.0 to 5.26.3, 2025.01 and 2025.02, a type that is given as a
// parameter keeps the first value that it had (https://github.com/neo4j/neo4j/issues/13597).
UNWIND range(0, size($ids) - 1) AS position
MATCH (concept:Concept {id: $ids[position]})
WITH concept ORDER BY position
WITH collect(concept) AS concepts WHERE size(concepts) = size($ids)
UNWIND range(0, size($start) - 1) AS row
WITH concepts[$start[row]] AS start, concepts[$end[row]] AS end, $kinds[$kind[row]] AS kind
CREATE (start)-[edge:`NAME`]->(end)
SET edge = kind
RETURN count(*) AS written
