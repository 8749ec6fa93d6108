// Starts serving the run with these $properties.
MATCH (graph:KgGraph)
REMOVE graph.publishing
CREATE (run:Run)
SET run = $properties, run.managed = true
