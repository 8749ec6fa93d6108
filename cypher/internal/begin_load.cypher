// In one transaction: marks a load as under way, and changes the set of sources.
MERGE (graph:KgGraph)
SET graph.format_version = $format_version, graph.loading = true,
  graph.loads = coalesce(graph.loads, 0) + $changes
WITH graph
CALL () {
  MATCH (source:KgSource) WHERE source.key IN $removed
  DELETE source
}
CALL () {
  UNWIND $stored AS properties
  MERGE (source:KgSource {key: properties.key})
  SET source = properties
}
