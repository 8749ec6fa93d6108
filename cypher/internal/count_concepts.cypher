// Concepts by system.
MATCH (concept:Concept)
RETURN concept.system AS system, count(*) AS concepts, count(concept.name) AS named,
  count(CASE WHEN concept.retired THEN 1 END) AS retired, count(concept.run) AS embedded
ORDER BY system
