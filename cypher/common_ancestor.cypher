// The lowest common ancestors of two concepts. There can be several, as in ICD and in CCS.
// $id, $other_id: the concepts. Each counts as an ancestor of itself.
// :param {id: 'ICD10CM:E11.21', other_id: 'ICD10CM:E11.9'}
UNWIND [0, 1] AS side
MATCH (:Concept {id: [$id, $other_id][side]})-[grouping:GROUPED_IN*0..1]->(start:Concept)
CALL (start) {
  MATCH way = (start)-[:IS_A*0..]->(ancestor:Concept)
  RETURN ancestor, min(length(way)) AS steps
}
// A code in several groups may reach one ancestor through each.
WITH side, ancestor, min(steps + size(grouping)) AS steps
WITH ancestor, count(*) AS reached, sum(steps) AS steps WHERE reached = 2
WITH collect({ancestor: ancestor, steps: steps}) AS common
WITH common, COLLECT {
  UNWIND common AS item
  WITH item.ancestor AS lower
  MATCH (lower)-[:IS_A|GROUPED_IN]->(higher)
  RETURN higher
} AS higher
UNWIND [item IN common WHERE NOT item.ancestor IN higher] AS lowest
RETURN lowest.ancestor.id AS id, lowest.ancestor.name AS name, lowest.steps AS steps,
  lowest.ancestor.retired AS retired
ORDER BY steps, id
