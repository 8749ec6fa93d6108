// Deletes the concepts whose ids are $rows. It fails if one has gained an edge of the user's.
UNWIND $rows AS id
MATCH (concept:Concept {id: id})
DELETE concept
