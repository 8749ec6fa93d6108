// Creates $rows of {page, all}, which also have `in SYSTEM` for each system, and maybe `outside`.
UNWIND $rows AS row
CREATE (lists:KgLists)
SET lists = row
