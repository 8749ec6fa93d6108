// The diagnoses that a loaded source links to a drug, or to the drugs of an ATC class.
// $id: an ATC code of any level.
// For: ATC
// :param {id: 'ATC:A10BA02'}
//
// With `route` unknown, the link is of the substance, and maybe not of this code's route.
// With `range_only`, the source gives only a range of codes that the diagnosis lies in.
MATCH (:Concept {id: $id})<-[:IS_A*0..]-(drug:Concept)-[link:INDICATED_FOR]->(diagnosis:Concept)
// A graph of format version 1 has links from ranges over several categories until its next load.
WHERE link.range IS NULL OR link.range =~ '([^.]+)([.].*)?-\\1([.].*)?'
WITH diagnosis, link, drug ORDER BY drug.id, link.source
RETURN diagnosis.id AS id, diagnosis.name AS name,
  collect(DISTINCT coalesce(toLower(link.ingredient), drug.name, drug.id)) AS drugs,
  CASE WHEN link.ingredient IS NULL THEN 'as coded' ELSE 'unknown' END AS route,
  count(link.range) = count(*) AS range_only, collect(DISTINCT link.source) AS sources,
  diagnosis.retired AS retired
ORDER BY range_only, id, route
