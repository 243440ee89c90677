"""Thresholds for the general rules, for Bayes' rule, and for named tails."""

# Sums, products and chains

# A product with more terms is not multiplied out for linearity.
MOST_EXPANDED_TERMS = 60
# A higher power of a long sum is not built up by the binomial theorem.
HIGHEST_POWER_OF_SUM = 16
# With more dependent pairs of terms, a covariance is left to its definition.
MOST_COVARIANCE_PAIRS = 400
# From this many variables a chain's moments come from a recursion; a shorter one is shown link by link.
LONG_CHAIN = 12
# Fewer independent events are left to sums and integrals, and not replaced by indicators.
FEWEST_TRIALS = 3
# The joint table of a group of dependent events doubles with each, so larger groups get no indicators.
MOST_EVENTS_IN_TRIAL = 3

# Conditioning on cases

# Total probability gives way to the other solvers if the finite part has more cases, or needs more quantities.
MOST_MIXTURE_CASES = 400
MOST_MIXTURE_QUANTITIES = 12
# Later cases give only their results.
WORKED_CASES = 3

# Posteriors

# A prior with more values is not weighed value by value.
MOST_PRIOR_VALUES = 5000
# A posterior that would mix more laws is unsolved.
MOST_POSTERIOR_COMPONENTS = 60
# With more values, the working shows the first in place of the table.
MOST_POSTERIOR_ROWS = 12
# The digits of an irrational probability in that table.
POSTERIOR_DIGITS = 4
# A normalising constant with more operations is shown as a letter and a decimal.
LONGEST_NORMALISING_CONSTANT = 8
# A named posterior's density is not multiplied out if its constant has more digits.
MOST_CONSTANT_DIGITS = 7
LONG_DENSITY_CONSTANT = 10**4  # From here on, the constant of a named density is left as its formula.

# Named tails

# A run of this many values or fewer is a sum of masses, and a longer one a difference of the distribution function.
FEW_MASSES = 5
# A fraction is as long as a float's if its denominator is such a power of two, or if both of its parts are so large.
LONG_BINARY_DENOMINATOR = 2**16
LONG_FRACTION = 10**9
# A series with no closed form is replaced by its named tail beyond this many terms.
MOST_SERIES_MASSES = 300
# A quantile among more values is found by bisection, and not from a table.
MOST_TABULATED_VALUES = 500
# Each absolute value doubles the cases of a comparison, so one with more is left to other solvers.
MOST_ABSOLUTE_VALUES = 4
# The search for an integer gives up once its stride has doubled this often.
MOST_DOUBLINGS = 40

# Subquestions within subquestions; a deeper question is refused before Python's own stack runs out.
DEEPEST_SUBQUESTION = 120

# A larger system of equations is solved without showing the substitutions.
MOST_EQUATIONS_WORKED = 6
# Short lengths of a sequence that are answered one by one before its general formula; with more it is unsolved.
MOST_SHORT_LENGTHS = 6
# Sums in a product whose mean is found from cumulants; the work grows as the number of their partitions.
MOST_SUMS_MULTIPLIED = 6
# Indices in a sum over pairs or over draws without replacement; the work grows as the number of their orderings.
MOST_ORDERED_INDICES = 4
# Values with unequal chances among which the number seen is counted; the work grows as their subsets.
MOST_UNEQUAL_VALUES = 12

# Correlated terms whose sum's variance is written pair by pair; more go by the law of the sum.
MOST_CORRELATED_TERMS = 4
# Beside an approximation, the true probability is given for a finite sum of at most this many terms.
MOST_TERMS_FOR_TRUE_VALUE = 30

# A random number of terms is taken value by value if no more than this many can matter.
LONGEST_RANDOM_LENGTH_BY_CASES = 20
# The Irwin-Hall formula, for a sum of any number of uniform terms, may have this many summands.
MOST_UNIFORM_SUM_PIECES = 12
MOST_VARIABLES_RESTATED = 6  # A question in more variables is not written out after each substitution.
MOST_SUMMANDS_IN_FULL = 6  # A longer sum that stays in a family is written with dots.
# A higher moment of more normal terms than this is first tried through the χ² law of their squares.
MOST_NORMAL_TERMS_EXPANDED = 4
MOST_TRIALS_WITH_LETTER = 20  # The most trials whose working is done again with p for a chance from a table.
