// Every source, without its statements.
MATCH (source:KgSource)
RETURN source.name AS name, source.format AS format, source.origin AS origin, source.key AS key
ORDER BY name, key
