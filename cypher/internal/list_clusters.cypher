// Every cell.
MATCH (cell:KgCell)
RETURN elementId(cell) AS id
