// Creates $rows of {system, centre, room, first, offsets}.
UNWIND $rows AS row
CREATE (cell:KgCell)
SET cell = row
