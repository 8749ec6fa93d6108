// The edges with internal ids from $first to $last, as columns for each type.
UNWIND range($first, $last) AS number
MATCH (start)-[edge]->(end) WHERE id(edge) = number
RETURN [type(edge)] AS names, collect(id(start)) AS start, collect(id(end)) AS end,
  collect(properties(edge)) AS properties
