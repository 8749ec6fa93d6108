// Marks the concepts and edges as agreeing with the sources. $systems are those that have concepts,
// and $successors names, by a source's key, the later releases that supersede it. $vouched has,
// by the same key, the systems whose codes it gives. The other two are for path.cypher.
// `last_load` tells this state of the graph from that of a restored dump.
MATCH (graph:KgGraph)
SET graph.systems = $systems, graph.path_groupers = $path_groupers, graph.levels = $levels,
  graph.last_load = randomUUID()
REMOVE graph.loading
WITH graph
MATCH (source:KgSource)
SET source.superseded_by = $successors[source.key], source.systems = $vouched[source.key]
