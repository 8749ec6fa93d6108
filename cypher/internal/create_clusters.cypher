// Creates $rows of {system, centre, room}, with their members' ids, offsets and rooms.
UNWIND $rows AS row
CREATE (cluster:KgCell)
SET cluster = row
