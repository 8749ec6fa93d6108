// Returns when every index can be used.
CALL db.awaitIndexes(3600)
