// The parents, children and siblings of $ids.
MATCH (concept:Concept) WHERE concept.id IN $ids
MATCH (concept)-[:IS_A|GROUPED_IN*0..1]->(:Concept)<-[:IS_A|GROUPED_IN*0..1]-(kin:Concept)
RETURN DISTINCT kin.id AS id
