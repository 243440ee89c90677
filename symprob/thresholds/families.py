"""The sizes at which a family's formulas give way to named functions, or its values are no longer all printed."""

LARGEST_EXPANDED_SHAPE = 12  # A density with a higher power is integrated by its named tail, not term by term.
MOST_EXPANDED_TRIALS = 100  # A beta-binomial law with more is summed by its named tail, not term by term.
HIGHEST_QUANTILE_DEGREE = 6  # Above it a quantile is given by its equation, not as a root of the expanded polynomial.
HIGHEST_QUANTILE_ROOT = 4  # An F quantile that would hold a root of higher order is given as a tabulated point.
MOST_ENTRIES_SHOWN = 12  # A longer table or urn is printed with dots.
