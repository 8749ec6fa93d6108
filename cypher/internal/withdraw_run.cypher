// Stops serving vectors, so that no answer mixes two runs. $next is the run on its way, or null.
MATCH (graph:KgGraph)
SET graph.run = $next, graph.format_version = $format_version
REMOVE graph.publication
