// Deletes the concepts whose ids are $rows.
UNWIND $rows AS id
MATCH (concept:Concept {id: id})
DETACH DELETE concept
