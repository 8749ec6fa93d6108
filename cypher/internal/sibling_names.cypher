// The names of the classes at or above each of $ids, with those of their siblings.
UNWIND $ids AS id
MATCH (:Concept {id: id})-[:IS_A*0..]->(class:Concept)
WHERE class.name IS NOT NULL AND EXISTS { (class)<-[:IS_A]-() }
RETURN id, class.name AS name,
  COLLECT { MATCH (class)-[:IS_A]->()<-[:IS_A]-(sibling) WHERE sibling.name IS NOT NULL RETURN sibling.name } AS siblings
