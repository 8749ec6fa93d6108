// Creates $rows of {system, centre, room, first, offsets}.
UNWIND $rows AS row
CREATE (cluster:KgCell)
SET cluster = row
