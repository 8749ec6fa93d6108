"""Every Cypher statement, one to a file. Installed as `kg.cypher`."""
