"""From archives, CSV, xlsx and Parquet to tables of text. This knows no vocabulary."""
