// Deletes the clusters whose element ids are $rows.
MATCH (cluster:KgCell) WHERE elementId(cluster) IN $rows
DELETE cluster
