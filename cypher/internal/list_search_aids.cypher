// Every cluster and every page of lists.
MATCH (aid:KgCell|KgLists)
RETURN elementId(aid) AS id
