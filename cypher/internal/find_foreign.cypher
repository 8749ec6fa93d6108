// How many :Concept nodes kg did not write, and the id of one.
MATCH (concept:Concept) WHERE concept.managed IS NULL
RETURN count(*) AS concepts, min(concept.id) AS example
