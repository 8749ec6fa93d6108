// Starts serving the vectors. It changes one property, so that a reader sees all of it or nothing.
MATCH (graph:KgGraph)
SET graph.publication = randomUUID()
