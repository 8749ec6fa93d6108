// Creates edges from the columns $start and $end, which are positions in $ids, and $kind, which are
// positions in $kinds of {type, properties}. If an id is missing, no edge is made.
UNWIND range(0, size($ids) - 1) AS position
MATCH (concept:Concept {id: $ids[position]})
WITH concept ORDER BY position
WITH collect(concept) AS concepts WHERE size(concepts) = size($ids)
UNWIND range(0, size($start) - 1) AS row
WITH concepts[$start[row]] AS start, concepts[$end[row]] AS end, $kinds[$kind[row]] AS kind
CREATE (start)-[edge:$(kind.type)]->(end)
SET edge = kind.properties
RETURN count(*) AS written
