// Every cluster.
MATCH (cluster:KgCell)
RETURN elementId(cluster) AS id
