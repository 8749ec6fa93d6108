// The vector indexes that kg made.
SHOW VECTOR INDEXES YIELD name WHERE name STARTS WITH 'kg_embedding_'
