// The ICD-10 codes for an ICD-9 code and its descendants, by the GEMs of both directions.
// $id: the ICD-9 diagnosis or procedure.
// For: ICD9CM, ICD9PROC
// :param {id: 'ICD9CM:250.40'}
// Note: It needs the GEMs loaded. With `combination`, take one `scenario`, and one code from each `choice_list` of it. With `subdivided`, records now use the codes below this one.
//
// A `backward` row is an ICD-10 code that maps to the ICD-9 one, and its scenario is one of that
// ICD-10 code's. A pair has a row for each scenario that it stands in.
MATCH (:Concept {id: $id})<-[:IS_A*0..]-(old:Concept)-[map:MAPS_TO]-(new:Concept)
WHERE [old.system, new.system] IN [['ICD9CM', 'ICD10CM'], ['ICD9PROC', 'ICD10PCS']]
RETURN DISTINCT old.id AS icd9, new.id AS id, new.name AS name,
  CASE startNode(map) WHEN old THEN 'forward' ELSE 'backward' END AS direction,
  map.approximate AS approximate, map.combination AS combination,
  EXISTS { (new)<-[:IS_A]-() } AS subdivided, new.retired AS retired,
  map.scenario AS scenario, map.choice_list AS choice_list
ORDER BY icd9, direction DESC, CASE direction WHEN 'backward' THEN id END,
  combination, scenario, choice_list, id
