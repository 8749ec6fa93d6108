// Every source, without its statements.
MATCH (source:KgSource)
RETURN source.name AS name, source.format AS format, source.release AS release, source.hash AS hash,
  coalesce(source.superseded_by, []) AS superseded_by, source.origin AS origin, source.key AS key
ORDER BY name, key
