// The concepts of a system whose code is $code but for case and dots. This scans the system: put it
// in place of `NAME`.
MATCH (concept:`NAME`) WHERE concept:Concept AND toUpper(replace(concept.code, '.', '')) = $code
RETURN concept.id AS id
