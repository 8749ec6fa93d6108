// Takes the vectors off the concepts whose ids are $rows.
UNWIND $rows AS id
MATCH (concept:Concept {id: id})
REMOVE concept.embedding, concept.room, concept.place, concept.near, concept.run
