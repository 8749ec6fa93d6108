// The concepts of a system whose code is $code but for case and dots. This scans the system: put it
// in place of `SYSTEM`.
MATCH (concept:`SYSTEM`) WHERE concept:Concept AND toUpper(replace(concept.code, '.', '')) = $code
RETURN concept.id AS id
