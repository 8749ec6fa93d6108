// What the served vectors were made from, as Parquet.
MATCH (basis:KgBasis) WHERE basis.concepts IS NOT NULL
RETURN basis.concepts AS concepts
