// For each system, the sources in force that give its codes. `whole`: the source is its whole list.
MATCH (source:KgSource) WHERE source.superseded_by IS NULL
UNWIND coalesce(source.systems, source.lists) AS system
RETURN system, source.name AS name, source.release AS release, source.format AS format,
  system IN source.lists AS whole
ORDER BY system, name
