"""Thresholds of reading a worksheet, and of restating its premises."""

# Reading
LONGEST_RUN_TOGETHER_WORD = 40  # A longer word is never read as a product of names, which takes quadratic time to try.
QUICK_TO_PARSE_CHARACTERS = 10_000  # A longer statement that ran out of time is not parsed again, and ends its problem.
LOOP_TURNS_PER_TERM = 10  # Loops with more turns than this for each term allowed are refused before they start.

# Checking
MOST_INNER_ANSWERS_CHECKED = 20  # A statement that uses more answers, as a loop may, is marked as not confirmed.

# Restating premises
LONGEST_SAMPLE_AS_TYPED = 50  # A longer sample loses its spelling, such as 0.50, and is quicker to observe.
MOST_DECLARED_NAMES_SHOWN = 4  # More variables in one declaration are cut short with dots.
MOST_OBSERVATIONS_SHOWN = 8  # More events and samples in one `observe` are cut short with dots.
MOST_TABLE_ENTRIES_SHOWN = 12  # A longer table in a definition is cut short with dots.
MOST_LIST_ITEMS_SHOWN = 24  # A longer list or range in a definition is cut short.
SHORTEST_LOOP_AS_CHAIN = 150
"""Turns of a loop over neighbouring terms, from which it is read once and not term by term."""

ATTEMPT_POINTS = 12
"""At how many values of its symbols an attempt at an answer is searched for a difference."""

ROUNDING_PERCENT = 1
"""A formula with decimals in it that is this near the answer may be right but for their rounding."""
MOST_SEPARATE_VARIABLES = 20  # in a problem that is searched for a question with two of them
