// For each set of labels and each type: how many nodes or edges have it, their properties and
// their highest internal id. Like all copy_ statements, it runs on the local server only.
MATCH (node)
WITH COLLECT { UNWIND labels(node) AS label RETURN label ORDER BY label } AS names, node
RETURN 'nodes' AS kind, names, count(*) AS count, sum(size(keys(node))) AS properties,
  max(id(node)) AS last
UNION ALL
MATCH ()-[edge]->()
RETURN 'edges' AS kind, [type(edge)] AS names, count(*) AS count, sum(size(keys(edge))) AS properties,
  max(id(edge)) AS last
