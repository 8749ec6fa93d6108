// Creates $rows of {type, start, end, properties}.
UNWIND $rows AS row
MATCH (start:Concept {id: row.start}), (end:Concept {id: row.end})
CREATE (start)-[edge:$(row.type)]->(end)
SET edge = row.properties
