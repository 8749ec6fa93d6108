// Deletes the cells whose element ids are $rows.
MATCH (cell:KgCell) WHERE elementId(cell) IN $rows
DELETE cell
