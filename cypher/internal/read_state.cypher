// One row: what the graph records about itself, and the served run.
OPTIONAL MATCH (graph:KgGraph)
WITH properties(graph) AS graph
OPTIONAL MATCH (run:Run {managed: true})
RETURN coalesce(graph, {}) AS graph, properties(run) AS run, EXISTS { (:Concept) } AS has_concepts
