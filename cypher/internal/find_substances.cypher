// The substances whose name has $text, which is in lower case.
MATCH (drug:ATC:Concept)
WHERE size(drug.code) = 7 AND toLower(drug.name) CONTAINS $text
RETURN drug.id AS id, drug.name AS name
ORDER BY id
