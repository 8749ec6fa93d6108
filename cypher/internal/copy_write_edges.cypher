// Creates $rows of [start, end, properties], whose ends are internal ids. Put the type in place
// of `NAMES`.
UNWIND $rows AS row
MATCH (start) WHERE id(start) = row[0]
MATCH (end) WHERE id(end) = row[1]
CREATE (start)-[edge:`NAMES`]->(end)
SET edge = row[2]
