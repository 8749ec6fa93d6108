// Deletes the :Run, unless the user has given it edges.
MATCH (run:Run {managed: true}) WHERE NOT EXISTS { (run)--() }
DELETE run
