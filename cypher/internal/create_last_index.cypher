// Finds the page that has a concept's lists without a scan.
CREATE INDEX kg_lists_last IF NOT EXISTS FOR (lists:KgLists) ON lists.last
