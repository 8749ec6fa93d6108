// The parents, children and siblings of $ids.
MATCH (concept:Concept) WHERE concept.id IN $ids
MATCH (concept)-[:`HIERARCHICAL`*0..1]->(:Concept)<-[:`HIERARCHICAL`*0..1]-(relative:Concept)
RETURN DISTINCT relative.id AS id
