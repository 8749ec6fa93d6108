// How far the indexes called $names are built.
SHOW INDEXES YIELD name, state, populationPercent, failureMessage WHERE name IN $names
