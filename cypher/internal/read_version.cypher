// The random ids of the last load and of the last publish.
MATCH (graph:KgGraph)
RETURN graph.last_load, graph.publication
