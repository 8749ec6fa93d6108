// The systems that a map joins to ATC, such as a formulary.
MATCH (:ATC:Concept)-[:MAPS_TO]-(other:Concept)
RETURN DISTINCT other.system AS system
