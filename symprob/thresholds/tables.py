"""Thresholds of reading tables from files and data frames."""

# Blocks of a text file
ENCODING_SAMPLE_BYTES = 2**20  # How much shows the encoding; bytes of another one further on are an error.
HEAD_BYTES = 2**15  # The first block, which must hold the header and is always parsed by the slower `csv` module.
BLOCK_BYTES = 2**24  # A larger block takes more memory and has less overhead.
LONGEST_CELL_LINES = 1000  # A block may end inside a longer quoted cell, and is then parsed by the `csv` module.

# When Polars is worth the time that it takes to import
POLARS_FILE_BYTES = 2**20  # A smaller file is parsed by the `csv` module alone.
POLARS_FLOATS = 5000  # A shorter array of floats is read one value at a time.

# Judging a column by its start
SAMPLE_ROWS = 1000  # More rows show its usual cells and its decimal mark more surely, and take longer.
FEW_CELLS = 250  # A column with more different cells in those rows is not listed, but read as numbers all at once.

# Finding the header
TOP_ROWS = 100  # A header further down is not found.
FEWEST_NUMBERS_BELOW_UNITS = 5  # A word above fewer different numbers is taken for data, not for a unit.
