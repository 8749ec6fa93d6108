// Stops serving vectors, so that no answer mixes two runs. $next is the run on its way, or null.
MATCH (graph:KgGraph)
SET graph.publishing = $next
WITH graph
MATCH (run:Run {managed: true})
DELETE run
