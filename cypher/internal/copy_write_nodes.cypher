// Creates a node for each of $rows of properties, and returns their internal ids in that order.
// Put the labels in place of `NAMES`.
UNWIND $rows AS properties
CREATE (node:`NAMES`)
SET node = properties
RETURN collect(id(node)) AS ids
