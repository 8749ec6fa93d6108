// Finds a system's cells without a scan.
CREATE INDEX kg_cell_system IF NOT EXISTS FOR (cell:KgCell) ON cell.system
