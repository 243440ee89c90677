"""Sizes at which the naive Bayes classifier changes its method or shortens its working."""

# Questions about learnt variables
MOST_CLASSES_AS_LAWS = 100  # a feature's law nests one choice a class; with more, general questions are unsolved
MOST_COLUMNS_AS_EVIDENCE = 3  # with more observed, the general solvers are given the class's posterior instead
LONGEST_SMOOTHING_TEXT = 1000  # characters; a longer smoothing is refused unread

# Speed on whole tables
CACHED_ROWS = 2**16  # rows summed at once; longer arrays leave the processor's cache
MOST_COUNTERS_A_ROW = 8  # with more pairs of a class and a value, they are counted by sorting
MOST_COMBINED_CELLS = 2000  # rows of one lookup table for several columns; past it, another table is begun
MOST_COLUMNS_ADDED_IN_TURN = 8  # more normal columns are summed by halves
MOST_CLASSES_FOR_ONE_GCD = 12  # with more, the product of a row's scores costs more than reducing each fraction
LONGEST_FACTORED_BITS = 1000  # a longer ratio of variances is not searched for square factors

# Length of the working
MOST_ESTIMATE_LINES = 16  # lines in a step; half as many categorical estimates become a table
MOST_ESTIMATE_ROWS = 24  # rows of the table of estimates, or of columns; the rest are dots
MOST_CLASSES_TABULATED = 3  # with more, the table of estimates is too wide, and they are written as lines
MOST_SCORE_FACTORS = 10  # the middle of a longer product is left out
MOST_NORMAL_COLUMNS_SHOWN = 4  # the others are only named
MOST_RANKED_OBSERVATIONS = 10  # the weights of the others are given as one sum
LARGEST_SCORE_DENOMINATOR = 10**40  # from here on, a score is shown as a decimal

# Reading a column
LONGEST_MISSING_MARKER = 40  # A longer text is not looked up among the marks of a missing value.
MANY_NUMBERS = 100  # More different numbers, not all whole, are measurements, whatever words are among them.
