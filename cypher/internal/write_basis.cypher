// Sets $properties on the node that says what the served vectors were made from, and which are stale.
MERGE (basis:KgBasis)
SET basis += $properties
