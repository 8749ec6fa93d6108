// The drugs whose links name the substance $text, which is in lower case.
MATCH (drug:ATC:Concept)
WHERE EXISTS { (drug)-[link:INDICATED_FOR]->() WHERE toLower(link.ingredient) = $text }
RETURN drug.id AS id
