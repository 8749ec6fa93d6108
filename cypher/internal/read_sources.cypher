// Every source with its statements.
MATCH (source:KgSource)
RETURN properties(source) AS source
