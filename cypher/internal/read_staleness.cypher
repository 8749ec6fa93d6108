// The concepts whose vectors are out of date, with their reasons, and by system how many have none.
MATCH (basis:KgBasis) WHERE basis.stale IS NOT NULL
RETURN basis.stale AS stale, basis.reasons AS reasons, basis.reworded AS reworded,
  basis.systems AS systems, basis.added AS added, basis.outside AS outside
