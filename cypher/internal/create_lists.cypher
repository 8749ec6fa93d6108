// Creates $rows of {page, ids, last, all}, with `in SYSTEM` for each system, and maybe `outside`.
UNWIND $rows AS row
CREATE (lists:KgLists)
SET lists = row
