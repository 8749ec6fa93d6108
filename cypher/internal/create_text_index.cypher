// For text_search.cypher. The analyzer keeps words such as "no", "with" and the "A" of hepatitis A.
CREATE FULLTEXT INDEX kg_concept_text IF NOT EXISTS
FOR (concept:Concept) ON EACH [concept.name, concept.synonyms]
OPTIONS {indexConfig: {`fulltext.analyzer`: 'standard-no-stop-words'}}
