// The ICD-10 codes for an ICD-9 diagnosis or procedure, by the GEMs of both directions.
// $id: the ICD-9 code.
// For: ICD9CM, ICD9PROC
// :param {id: 'ICD9CM:250.40'}
//
// A `backward` row is an ICD-10 code that maps to this one. With `combination`, the map's target
// holds only together with another code.
MATCH (origin:Concept {id: $id})-[map:MAPS_TO]-(other:Concept)
WHERE [origin.system, other.system] IN [['ICD9CM', 'ICD10CM'], ['ICD9PROC', 'ICD10PCS']]
RETURN DISTINCT other.id AS id, other.name AS name,
  CASE startNode(map) WHEN origin THEN 'forward' ELSE 'backward' END AS direction,
  map.approximate AS approximate, map.combination AS combination, other.retired AS retired
ORDER BY direction DESC, id, combination
