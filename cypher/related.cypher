// The nearest concepts in the Poincaré ball, with their exact distances.
// $id: the concept. $k: how many. $system: a system to search, or null for all.
// :param {id: 'ICD10CM:E11.21', k: 10, system: null}
// Defaults: {"k": 10, "system": null}
//
// `stale`: a load has renamed, moved or relinked this concept or $id since its vector was made.
// `unsearched` counts the named concepts of the searched systems that have no vector. Both are
// null in a graph of format version 1, until its next load or publish.
//
// Seen from u, the distance to v grows with |u - v| / sqrt(room): call that v's reach.
// `room` is the inverse conformal factor, 1 - c|v|², and a :KgCell is a cluster of vectors.
// Up to format version 4, a cluster has no `ids` or `rooms`, but its concepts have a `place` and a `room`.
// A similarity is 1 / (1 + |u - v|²) in float32, which gives |u - v| to within `slack`.
// Neo4j Browser passes $k as a float, hence toInteger.
OPTIONAL MATCH (graph:KgGraph)
WITH graph.publication AS publication, $id AS asked
CALL (publication, asked) {
  MATCH (run:Run {managed: true}), (origin:Concept {id: asked})
  WHERE publication IS NOT NULL AND origin.run IS NOT NULL

  // Publishing lists a concept's nearest in all systems and in each. A page has the lists of 16 ids, in
  // their order. A list has three signed bytes for each neighbour's place: its page, and its id there.
  WITH run, origin, origin.embedding AS u, 0.001 AS slack, COLLECT {
    WITH origin.id AS key WHERE origin.place IS NULL
    MATCH (page:KgLists) WHERE page.last >= key
    WITH page ORDER BY page.last LIMIT 1
    WITH page.ids AS ids, page[coalesce('in ' + $system, 'all')] AS bytes
    WITH bytes, size(bytes) / size(ids) AS length, [n IN range(0, size(ids) - 1) WHERE ids[n] = origin.id][0] AS own
    WITH bytes, length, own WHERE own IS NOT NULL
    UNWIND range(own * length, (own + 1) * length - 1, 3)[..toInteger($k) + 4] AS at
    WITH bytes[at] + 128 + 256 * (bytes[at + 1] + 128) + 65536 * (bytes[at + 2] + 128) AS place
    MATCH (other:KgLists {page: place / 16})
    MATCH (node:Concept {id: other.ids[place % 16]}) WHERE node.run IS NOT NULL
    RETURN node
    UNION ALL
    // Up to format version 4, a concept's `place` finds its page. The first release has no pages, but
    // `near`: its 64 nearest in all systems, in its own and, for a drug, in each.
    WITH origin.place AS own, origin.near AS near WHERE own IS NOT NULL
    OPTIONAL MATCH (page:KgLists {page: own / 16})
    WITH own, near, page[coalesce('in ' + $system, 'all')] AS bytes, 64 * CASE
      WHEN $system IS NULL THEN 0
      WHEN $system = origin.system THEN 1
      ELSE 2 + [n IN range(0, size(run.systems) - 1) WHERE run.systems[n] = $system][0]
    END AS start
    UNWIND CASE
      WHEN near IS NOT NULL THEN near[start..start + 64]
      WHEN bytes IS NOT NULL THEN [
        at IN range(own % 16 * size(bytes) / 16, size(bytes), 3)[..size(bytes) / 48]
        | bytes[at] + 128 + 256 * (bytes[at + 1] + 128) + 65536 * (bytes[at + 2] + 128)]
    END[..toInteger($k) + 4] AS place
    MATCH (node:Concept {place: place})
    RETURN node
  } AS listed
  WITH run, origin, u, slack, listed, 1 - run.curvature * reduce(sum = 0.0, x IN u | sum + x * x) AS own_room
  CALL (run, origin, u, slack, listed) {
    UNWIND listed AS node
    RETURN node
    UNION
    // If no list has enough, search. The nearest clusters set the bar: k concepts are within it.
    UNWIND [name IN run.systems WHERE size(listed) < $k AND name = coalesce($system, name)] AS system
    MATCH (cluster:KgCell {system: system})
    WITH cluster, sqrt(1 / vector.similarity.euclidean(u, cluster.centre) - 1) AS length
    ORDER BY length / sqrt(cluster.room)
    WITH collect({cluster: cluster, length: length}) AS clusters
    CALL (origin, u, slack, clusters) {
      UNWIND clusters AS near
      WITH near.cluster AS cluster
      WITH cluster.rooms AS rooms, coalesce(cluster.ids, COLLECT {
        UNWIND range(cluster.first, cluster.first + size(cluster.offsets) - 1) AS place
        MATCH (old:Concept {place: place}) RETURN old.id
      }) AS ids
      UNWIND range(0, size(ids) - 1) AS n
      WITH ids[n] AS id, rooms[n] AS room LIMIT 500 + 3 * toInteger($k)
      MATCH (node:Concept {id: id}) WHERE node <> origin
      RETURN collect((sqrt(1 / vector.similarity.euclidean(u, node.embedding) - 1) + slack)
        / sqrt(coalesce(room, node.room))) AS reaches
    }
    CALL (reaches) { // the kth, without ORDER BY, which would count `clusters` as memory for each row
      UNWIND CASE WHEN size(reaches) < $k THEN [] ELSE reaches END AS reach
      RETURN coalesce(percentileDisc(reach, ($k - 0.5) / size(reaches)), Infinity) AS bar
    }
    // A cluster's members come in order of their offset from its centre, the greatest first. Only one
    // whose offset makes up for the centre's length can be within the bar.
    UNWIND clusters AS near
    WITH bar, near.cluster AS cluster, near.length - slack - bar * sqrt(near.cluster.room) AS needed
    WITH bar, cluster, size([offset IN cluster.offsets WHERE offset >= needed]) AS members WHERE members > 0
    WITH bar, members, cluster.rooms AS rooms, coalesce(cluster.ids, COLLECT {
      UNWIND range(cluster.first, cluster.first + size(cluster.offsets) - 1) AS place
      MATCH (old:Concept {place: place}) RETURN old.id
    }) AS ids
    UNWIND range(0, members - 1) AS n
    WITH bar, ids[n] AS id, rooms[n] AS room
    MATCH (node:Concept {id: id}) WHERE node <> origin
      AND sqrt(1 / vector.similarity.euclidean(u, node.embedding) - 1) - slack <= bar * sqrt(coalesce(room, node.room))
    RETURN node
  }

  // Rank in float64, by acosh(1 + x), which Cypher has to spell out.
  WITH run, u, own_room, node, node.embedding AS v
  WITH run, node,
    2 * run.curvature * reduce(sum = 0.0, i IN range(0, size(u) - 1) | sum + (u[i] - v[i]) ^ 2)
      / own_room / (1 - run.curvature * reduce(sum = 0.0, x IN v | sum + x * x)) AS x
  WITH node, log(1 + x + sqrt(x * (x + 2))) / sqrt(run.curvature) AS distance
  ORDER BY distance, node.id LIMIT toInteger($k)
  RETURN collect(node {.id, .name, .retired, distance: distance}) AS rows
}

// The answer counts only if the same vectors were served throughout. Cypher cannot raise an error,
// but date() quotes a text that it refuses.
OPTIONAL MATCH (now:KgGraph)
WITH rows, asked WHERE CASE WHEN now.publication = publication THEN true ELSE
  date('The vectors are not complete. Run: ' + coalesce('kg publish ' + now.run, 'kg train')) IS NULL END
OPTIONAL MATCH (basis:KgBasis)
WITH rows, asked, [row IN rows | row.id] + asked AS ids, basis
WITH rows, asked, [id IN basis.stale WHERE id IN ids] AS stale, CASE WHEN basis.systems IS NOT NULL THEN
  reduce(sum = 0, n IN range(0, size(basis.systems) - 1) | sum + CASE basis.systems[n]
    WHEN coalesce($system, basis.systems[n]) THEN basis.added[n] + basis.outside[n] ELSE 0 END)
  END AS unsearched
UNWIND rows AS row
RETURN row.id AS id, row.name AS name, row.distance AS distance, row.retired AS retired,
  row.id IN stale OR asked IN stale AS stale, unsearched
