// Drops the index called $name.
DROP INDEX $name IF EXISTS
