// Sets the columns $embedding, $room, $place and $near on the concepts $id, for $run. Plain SET keeps
// float64, where db.create.setNodeVectorProperty would store float32.
UNWIND range(0, size($id) - 1) AS row
MATCH (concept:Concept {id: $id[row]})
SET concept.embedding = $embedding[row], concept.room = $room[row], concept.place = $place[row],
  concept.near = $near[row], concept.run = $run
