// Stops serving vectors, so that no answer mixes two runs. $next is the run on its way, or null.
MATCH (graph:KgGraph)
SET graph.publishing = $next
WITH graph
MATCH (served:Run|KgCell)
WHERE served:KgCell OR served.managed
DELETE served
