// The corpus with the key $key, and the systems whose whole list the user has loaded.
MATCH (corpus:KgSource {key: $key})
RETURN properties(corpus) AS source,
  COLLECT { MATCH (other:KgSource {origin: 'user'}) UNWIND other.lists AS system RETURN system } AS listed
