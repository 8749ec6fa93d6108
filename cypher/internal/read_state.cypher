// One row: what the graph records about itself, and the served run.
OPTIONAL MATCH (graph:KgGraph)
OPTIONAL MATCH (run:Run {managed: true})
RETURN graph.format_version AS format_version, coalesce(graph.loading, false) AS loading,
  graph.publishing AS publishing, coalesce(graph.systems, []) AS systems, properties(run) AS run,
  EXISTS { (:Concept) } AS has_concepts
