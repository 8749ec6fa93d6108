// The nodes with internal ids from $first to $last, as columns for each set of labels.
UNWIND range($first, $last) AS number
MATCH (node) WHERE id(node) = number
RETURN labels(node) AS names, collect(number) AS ids, collect(properties(node)) AS properties
