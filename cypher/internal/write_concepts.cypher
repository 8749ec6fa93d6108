// Creates or renames $rows of {id, system, code, name}.
UNWIND $rows AS row
MERGE (concept:Concept {id: row.id})
SET concept += row, concept.managed = true, concept:$(row.system)
