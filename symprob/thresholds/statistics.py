"""Sizes at which an interval or a test is left unsolved, or has its working shortened."""

DIGITS_SHOWN = 6  # significant digits of the numbers in the working
LARGEST_DENOMINATOR_SHOWN = 16  # a proper fraction with a larger one is shown as a decimal
LARGEST_DENOMINATOR_STATED = 256  # likewise in an answer, where it may be a probability found by counting
LONG_VARIANCE = 10**4  # from this size, a normal approximation works with the standard deviation as a decimal
MOST_GROUPS_WORKED = 2  # the means and variances of more samples are worked on one line a sample
LARGEST_SYMBOLIC_INVERSE = 4  # a larger matrix is inverted only if it is diagonal or its entries are fractions
FEWEST_EXPECTED = 5  # a cell that expects fewer makes Pearson's approximation doubtful, and the solution says so
MOST_TABLES_SHOWN = 12  # Fisher's test lists the possible tables' probabilities if there are no more than this
MOST_TABLES_SUMMED = 20_000  # with more possible tables, Fisher's test is unsolved
POWER_PLOT_DOUBLINGS = 20  # a power function is drawn to within 2^20, and at least 2^-20, of the null value
LONGEST_INFORMATION_SHOWN = 60  # operations; a longer total of information is shown only in numbers, at the estimate
LONGEST_LIKELIHOOD_WORKED = (
    60  # operations; a longer log-likelihood is not shown with numbers in it, nor its derivative
)
MOST_VALUES_JOINED = 200  # counts that range over more values must be put into cells by the user
MOST_ROWS_SHOWN = 40  # longer data are neither tabulated nor listed in order
MOST_TERMS_ADDED = 8  # a longer total of data is written with dots
SMALLEST_LARGE_SAMPLE = 30
"""From this size, as in books, the mean of a sample from any population is taken to be normal."""
LARGEST_NUMERATOR_RESTATED = 10**4  # The working of a longer Poisson probability ends in its decimal already.
