// Deletes the clusters and the pages of lists whose element ids are $rows.
MATCH (aid:KgCell|KgLists) WHERE elementId(aid) IN $rows
DELETE aid
