// Deletes $rows of {type, start, end, properties}. A null property must be absent.
UNWIND $rows AS row
MATCH (start:Concept {id: row.start})-[edge]->(end:Concept {id: row.end})
WHERE type(edge) = row.type AND all(key IN keys(row.properties) WHERE
  edge[key] = row.properties[key] OR (edge[key] IS NULL AND row.properties[key] IS NULL))
DELETE edge
