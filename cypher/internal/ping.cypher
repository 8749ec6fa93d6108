// Fails if its transaction is no longer open.
RETURN 1 AS alive
