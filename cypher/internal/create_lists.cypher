// Creates $rows of {page, all}, which also have `in SYSTEM` for each system.
UNWIND $rows AS row
CREATE (lists:KgLists)
SET lists = row
