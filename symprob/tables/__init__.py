"""Reading data tables from CSV, Excel and Parquet files, data frames and Python rows, as columns of exact values."""
