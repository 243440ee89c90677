"""The one reader of tables: files, data frames and Python rows, as columns of cells."""
