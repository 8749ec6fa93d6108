// Returns when the indexes called $names can be used.
UNWIND $names AS name
CALL db.awaitIndex(name, 3600)
RETURN name
