// The name of each of $ids and of each class above it, with those of their siblings.
UNWIND $ids AS id
MATCH (:Concept {id: id})-[:IS_A*0..]->(class:Concept)-[:IS_A]->(parent:Concept)<-[:IS_A]-(sibling:Concept)
WHERE class.name IS NOT NULL AND EXISTS { (sibling)<-[:IS_A]-() }
RETURN id, class.name AS name, collect(sibling.name) AS siblings
