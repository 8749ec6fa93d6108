// For $rows of {id, system}: the codes below id that no map joins to that system, nor any between.
UNWIND $rows AS row
MATCH way = (:Concept {id: row.id})<-[:IS_A*]-(below:Concept)
WHERE none(code IN nodes(way)[1..] WHERE EXISTS { (code)-[:MAPS_TO]-({system: row.system}) })
RETURN row.id AS via, below.id AS id, below.name AS name, coalesce(below.retired, false) AS retired
ORDER BY id, length(way)
