// The nearest concepts of a concept's system that lie outside its own block and group.
// $id: the concept. $k: how many.
// :param {id: 'ICD10CM:E11.21', k: 10}
// Defaults: {"k": 10}
//
// Left out are its ancestors and descendants, the codes of its CCS category or else of its default one
// in CCSR, and those of its block: ICD-10's, such as E08-E13; ATC's level 3; else its category; and in
// other systems, all below its parents.
// The columns are those of related.cypher, which also explains the lists and the clusters.
OPTIONAL MATCH (graph:KgGraph)
WITH graph.publication AS publication, $id AS asked
CALL (publication, asked) {
  MATCH (run:Run {managed: true}), (origin:Concept {id: asked})
  WHERE publication IS NOT NULL AND origin.run IS NOT NULL AND CASE WHEN run.blocks IS NOT NULL THEN true
    ELSE date('An earlier kg published these vectors. Run: kg publish ' + run.name) IS NULL END

  // Its page has the first id of each block around it. Up to format version 4, the run has them all.
  WITH run, origin, COLLECT {
    WITH origin.id AS key WHERE origin.place IS NULL
    MATCH (page:KgLists) WHERE page.last >= key
    RETURN page ORDER BY page.last LIMIT 1
  }[0] AS page
  WITH run, origin, page, coalesce(page.blocks, run.blocks) AS blocks
  WITH run, origin, page, blocks, size([first IN blocks WHERE first <= origin.id]) AS block
  WITH run, origin, page, CASE WHEN block > 0 AND blocks[block - 1] STARTS WITH origin.system + ':'
    THEN [blocks[block - 1], coalesce(blocks[block], '~')] END AS span
  WITH run, origin, span, origin.embedding AS u,
    COLLECT { MATCH (origin)-[:IS_A*]->(above) RETURN DISTINCT above } AS ancestors,
    COLLECT { MATCH (origin)-[:IS_A]->(parent) WHERE span IS NULL RETURN parent } + origin AS tops,
    COLLECT {
      MATCH (origin)-[edge:GROUPED_IN]->(group:CCSDX|CCSPR|CCSR)
      RETURN group
      ORDER BY group:CCSR, coalesce(edge.inpatient_default, false) DESC, coalesce(edge.outpatient_default, false) DESC, group.id
      LIMIT 1
    } AS groups,
    COLLECT {
      WITH page.ids AS ids, coalesce(page.outside, page['in ' + origin.system]) AS bytes
      WITH bytes, size(bytes) / size(ids) AS length, [n IN range(0, size(ids) - 1) WHERE ids[n] = origin.id][0] AS own
      WITH bytes, length, own WHERE own IS NOT NULL
      UNWIND range(own * length, (own + 1) * length - 1, 3) AS at
      WITH bytes[at] + 128 + 256 * (bytes[at + 1] + 128) + 65536 * (bytes[at + 2] + 128) AS place
      MATCH (other:KgLists {page: place / 16})
      MATCH (node:Concept {id: other.ids[place % 16]}) WHERE node.run IS NOT NULL
      RETURN node
      UNION ALL // up to format version 4
      MATCH (old:KgLists {page: origin.place / 16})
      WITH coalesce(old.outside, old['in ' + origin.system]) AS bytes
      UNWIND range(origin.place % 16 * size(bytes) / 16, size(bytes), 3)[..size(bytes) / 48] AS at
      MATCH (node:Concept {place: bytes[at] + 128 + 256 * (bytes[at + 1] + 128) + 65536 * (bytes[at + 2] + 128)})
      RETURN node
    } AS listed

  // Take the list, and if that leaves too few, all of the system.
  UNWIND [false, true] AS scanning
  CALL (origin, span, u, ancestors, tops, groups, listed, scanning) {
    CALL (origin, listed, scanning) {
      UNWIND CASE WHEN scanning THEN [] ELSE listed END AS node
      RETURN node, null AS room
      UNION ALL
      UNWIND CASE WHEN scanning THEN [origin.system] ELSE [] END AS system
      MATCH (cluster:KgCell {system: system})
      WITH cluster.rooms AS rooms, coalesce(cluster.ids, COLLECT {
        UNWIND range(cluster.first, cluster.first + size(cluster.offsets) - 1) AS place
        MATCH (old:Concept {place: place}) RETURN old.id
      }) AS ids
      UNWIND range(0, size(ids) - 1) AS n
      WITH ids[n] AS id, rooms[n] AS room
      MATCH (node:Concept {id: id}) WHERE node.run IS NOT NULL
      RETURN node, coalesce(room, node.room) AS room
    }
    WITH node, room WHERE NOT coalesce(span[0] <= node.id < span[1], false) AND NOT node IN ancestors
      AND (size(groups) = 0 OR NOT EXISTS { (node)-[:GROUPED_IN]->(group) WHERE group IN groups })
      AND CASE WHEN span IS NULL THEN NOT EXISTS { (node)-[:IS_A*0..]->(top) WHERE top IN tops }
        ELSE NOT (origin:ATC AND node.id STARTS WITH origin.id) END
    WITH collect(node) AS nodes, collect(room) AS rooms

    // Of a scan, keep those that float32 cannot rule out. A list is in order already.
    WITH nodes, rooms, [n IN range(0, size(rooms) - 1)
      | sqrt((1 / vector.similarity.euclidean(u, nodes[n].embedding) - 1) / rooms[n])] AS reaches
    CALL (rooms, reaches) {
      UNWIND CASE WHEN size(reaches) < $k THEN [] ELSE range(0, size(reaches) - 1) END AS n
      RETURN coalesce(percentileDisc(reaches[n] + 0.001 / sqrt(rooms[n]), ($k - 0.5) / size(reaches)), Infinity) AS bar
    }
    UNWIND CASE WHEN scanning
      THEN [n IN range(0, size(nodes) - 1) WHERE reaches[n] - 0.001 / sqrt(rooms[n]) <= bar | nodes[n]]
      ELSE nodes[..toInteger($k) + 4] END AS node
    RETURN collect(node) AS found // afresh, or ORDER BY would count `nodes` as memory for each row
  }
  WITH run, origin, u, found WHERE scanning OR size(found) >= $k
  WITH run, u, found, 1 - run.curvature * reduce(sum = 0.0, x IN u | sum + x * x) AS own_room LIMIT 1

  UNWIND found AS node
  WITH run, u, own_room, node, node.embedding AS v
  WITH run, node,
    2 * run.curvature * reduce(sum = 0.0, i IN range(0, size(u) - 1) | sum + (u[i] - v[i]) ^ 2)
      / own_room / (1 - run.curvature * reduce(sum = 0.0, x IN v | sum + x * x)) AS x
  WITH node, log(1 + x + sqrt(x * (x + 2))) / sqrt(run.curvature) AS distance
  ORDER BY distance, node.id LIMIT toInteger($k)
  RETURN collect(node {.id, .name, .retired, distance: distance}) AS rows
}

// The answer counts only if the same vectors were served throughout.
OPTIONAL MATCH (now:KgGraph)
WITH rows, asked WHERE CASE WHEN now.publication = publication THEN true ELSE
  date('The vectors are not complete. Run: ' + coalesce('kg publish ' + now.run, 'kg train')) IS NULL END
OPTIONAL MATCH (basis:KgBasis)
WITH rows, asked, [row IN rows | row.id] + asked AS ids, basis
WITH rows, asked, [id IN basis.stale WHERE id IN ids] AS stale
UNWIND rows AS row
RETURN row.id AS id, row.name AS name, row.distance AS distance, row.retired AS retired,
  row.id IN stale OR asked IN stale AS stale
