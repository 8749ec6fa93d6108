// Makes the :Run that of these $properties. The node stays, with any edges that the user gave it.
MERGE (run:Run {managed: true})
SET run = $properties, run.managed = true
