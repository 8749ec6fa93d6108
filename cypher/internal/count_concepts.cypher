// Concepts by system.
MATCH (concept:Concept)
RETURN concept.system AS system, count(*) AS concepts, count(concept.name) AS named,
  count(concept.run) AS embedded
ORDER BY system
