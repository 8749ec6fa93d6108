// Marks the concepts and edges as agreeing with the sources.
MATCH (graph:KgGraph)
REMOVE graph.loading
