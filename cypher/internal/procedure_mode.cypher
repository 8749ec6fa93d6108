// What the procedure called $name may do.
SHOW PROCEDURES YIELD name, mode WHERE name = $name
RETURN mode
