// Finds a system's clusters without a scan.
CREATE INDEX kg_cell_system IF NOT EXISTS FOR (cluster:KgCell) ON cluster.system
