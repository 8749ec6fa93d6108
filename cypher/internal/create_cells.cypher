// Creates $rows of {number, system, centre, radius, room}.
UNWIND $rows AS row
CREATE (cell:KgCell)
SET cell = row
