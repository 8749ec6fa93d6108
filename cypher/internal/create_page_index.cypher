// Finds the page that has the id of a place in a list without a scan.
CREATE INDEX kg_lists_page IF NOT EXISTS FOR (lists:KgLists) ON lists.page
