// Finds a concept's lists without a scan.
CREATE INDEX kg_lists_page IF NOT EXISTS FOR (lists:KgLists) ON lists.page
