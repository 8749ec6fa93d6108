// Sets $rows of {id, embedding, room, central, cell} for $run. Plain SET keeps float64, where
// db.create.setNodeVectorProperty would store float32.
UNWIND $rows AS row
MATCH (concept:Concept {id: row.id})
SET concept.embedding = row.embedding, concept.room = row.room, concept.central = row.central,
  concept.cell = row.cell, concept.run = $run
