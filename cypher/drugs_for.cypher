// The drugs that a loaded source links to a diagnosis or its descendants, each substance once.
// $id: a diagnosis, or a CCS category.
// For: ICD10CM, ICD9CM, ICD10, CCSDX
// :param {id: 'ICD10CM:E11'}
// Note: Links on a code's ancestors are not here: ask for its category too. `route` unknown: not each ATC code is indicated.
//
// With `route` unknown, the source names the substance, and not each of its ATC codes is indicated.
// With `range_only`, the source gives only a range of codes that the diagnosis lies in.
MATCH (:Concept {id: $id})<-[:IS_A*0..]-(inner:Concept)
WITH DISTINCT inner
MATCH (inner)<-[:GROUPED_IN*0..1]-(diagnosis:Concept)<-[link:INDICATED_FOR]-(drug:Concept)
// A graph of format version 1 has links from ranges over several categories until its next load.
WHERE link.range IS NULL OR link.range =~ '([^.]+)([.].*)?-\\1([.].*)?'
WITH diagnosis, link, drug ORDER BY drug.id, diagnosis.id, link.source
WITH coalesce(toLower(link.ingredient), drug.id) AS key,
  min(coalesce(link.ingredient, drug.name)) AS name, collect(DISTINCT drug.id) AS atc,
  CASE count(link.ingredient) WHEN 0 THEN 'as coded' ELSE 'unknown' END AS route,
  collect(DISTINCT diagnosis.id) AS diagnoses, count(link.range) = count(*) AS range_only,
  collect(DISTINCT link.source) AS sources
RETURN name, atc, route, diagnoses, range_only, sources
ORDER BY range_only, size(diagnoses) DESC, key
