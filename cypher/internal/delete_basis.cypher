// Forgets what the vectors were made from.
MATCH (basis:KgBasis)
DELETE basis
