"""Sizes at which the solver for finite models changes its method or its explanation, or shortens its working."""

# Answers
MOST_TABLE_ROWS = 100_000  # a longer table is unsolved
MOST_ENTROPY_TERMS = 10_000  # an entropy with more is unsolved
LARGEST_FULLY_FACTORED = 10**12  # the logarithm of a larger integer is split by its small primes only
LARGEST_TRIAL_PRIME = 1_000  # those small primes
MOST_BITS_FACTORED = 2_000  # the logarithm of a longer integer is not split at all
MOST_POLYNOMIAL_TERMS = 20_000  # a longer probability in symbols is unsolved
MOST_TERMS_FACTORED = 2_000  # a longer polynomial is searched only for repeated factors
MOST_REGIONS = 600  # an answer with more pieces is unsolved
MOST_REGION_WORK = 10_000  # regions tried, each weighted by its conditions; past it, the answer is unsolved
MOST_DOUBTFUL_GAPS = 12  # with more entries that may be the product of their margins, independence is unsolved
MOST_GAPS_SOLVED = 3  # the shortest of those, whose zeros are sought
MOST_PARAMETER_COMBINATIONS = 200  # with more, the engine tests a law's validity, instead of trying each
MOST_REQUIREMENTS_TESTED_SINGLY = 8  # with more, the restriction on a prior may list some that cannot fail

# Moments
MOST_KINDS_OF_PAIR = 30  # with more unlike pairs of terms, a variance is first sought from the table
MOST_KINDS_OF_TERM = 2_000  # with more unlike terms or pairs, a moment is not found term by term at all
MOST_KINDS_OF_DEPENDENT_TERM = 200  # the same for the mean of a sum whose table was too large
SHARE_OF_KINDS_GIVEN_EVIDENCE = 0.1  # scales those three, since each term then costs a pass over the evidence
MOST_PAIRS_OF_TERMS = 40_000  # with more dependent pairs, a variance is not found pair by pair
MOST_DEPENDENT_VARIABLES_IN_TURN = 4  # a sum with more is first tabulated whole, not term by term
MOST_VARIABLES_BY_FORMULA = 5  # with more, a polynomial's moments do not come from those of the families
MOST_VALUES_LISTED = 12  # past it, a moment comes from a formula, and a mean is not read from a variable's table

# The engine's methods
LONGEST_UNWINDOWED_FAMILY = 1_000  # a family with more values is listed only within the bounds that the event sets
MOST_TRIALS_TABULATED = 2_000  # a tail of a longer binomial is added by binary splitting, without a table
MOST_TERMS_COMPARED_SINGLY = 20  # two longer sums are compared through their difference
MOST_BITS_COMPARED_IN_PAIRS = 12  # so are two independent sides with more pairs of values than 2 to this power
MOST_PAIRS_TABULATED = 2_000  # a function of two sources with more pairs of values is swept like any other part
FEWEST_TERMS_SHARED = 5  # fewer terms that several totals have in common are added again in each
FEWEST_TERMS_CARRIED = 5  # a shorter total is a column of the table, not the exponent of polynomial weights
WIDEST_CARRIED_TERM = 2_000  # so is a total with a term whose values span more
HIGHEST_SPARSE_DEGREE = 1_000_000  # past it, only terms with close values are added by generating functions
MOST_DEGREES_PER_VALUE = 50  # values further apart, on average, are not close in that sense
MOST_DEGREES_ALWAYS_CLOSE = 1_000  # though values within this span always are
MOST_SETS_OF_VALUES = 200_000  # past it, different values are not counted by inclusion and exclusion
LARGEST_PYTHON_EXPONENT = 5_000  # a higher power is left to `exact.numbers.power`, which may refuse it
LARGEST_UNCHECKED_EXPONENT = 99  # a higher constant power goes through that test of its size too
MOST_FOLDS_IN_TURN = 4  # dice that feed more aggregates are counted by value, not rolled in turn
MOST_VALUES_ROLLED = 6  # dice with more faces, if only tested for equality, are replaced by their pattern of ties
MOST_HANDS_DEALT = 4  # more groups of draws than this, and than kinds of item, are drawn in turn
MOST_EXCEPTIONAL_KINDS = 3  # a draw that tells more kinds from the rest is not made by inclusion and exclusion
FEWEST_ORDER_STATISTICS_SORTED = 3  # fewer come from counts by value, not from draws made in increasing order
ROWS_BETWEEN_CHECKS = 256  # a merge tests its size and its work this often

# The order of elimination
MOST_CASES_AS_DECLARED = 1_000  # past this width of the table, a better order than the declared one is sought
BITS_THAT_DOUBLE_WIDTH = 2_000  # a case with a weight this long counts twice in that width
CHEAPEST_ORDER_SEARCH = 20_000  # the least cost, in cases, that one try at an order is taken to have
MOST_ORDERS_TRIED = 12  # more tries may find a narrower order, at the cost of planning
MOST_SOURCES_ORDERED = 600  # over all the tries; a larger model keeps its declared order
MOST_CANDIDATE_SOURCES = 60  # only the nearest are weighed at each choice
MOST_LINKS_SEARCHED = 4  # sources further from the nodes in use are all equally far
MOST_NEIGHBOURS_SEARCHED = 8  # in that search, a node with more does not make them all near
LEAST_GAIN_OF_NEW_ORDER = 3  # an order that saves a smaller factor is not worth starting again

# The work and the depth of an explanation
PREMISE_EFFORT = 0.04  # the engine's effort on one number of the working; past it, the next explanation is tried
RECOUNT_EFFORT = 0.002  # its effort on a number that only serves to test the result, which is untested past it
MOST_TERMS_RECOUNTED = 200  # a mean with more terms is not added up again from its table
MOST_PREMISE_STEPS = (8, 4, 2)  # at each depth; a longer premise loses its own premises, and a deeper one is bare
MOST_PREMISES_EXPLAINED = 3  # the others are only stated, and of more cases than this only the first is explained
MOST_MOMENTS_EXPLAINED = 4  # the same for the moments of a sum's terms

# The choice of explanation: past each of these, the next one is tried
MOST_HYPOTHESES = 1_000  # cases of Bayes' rule or of total probability
MOST_TREE_BRANCHES = 4  # cases of a probability tree, or kinds in an urn that is explained by one
LONGEST_CHAIN_BY_CASES = 2  # dependent terms of a sequence; a longer chain is explained by a recurrence
MOST_VARIABLES_BY_CASES = 4  # variables of a table of outcomes, or of an event that one of them splits into cases
MOST_EVENTS_BY_CHAIN_RULE = 4  # factors of the multiplication rule, where the model does not state them
MOST_EVENTS_BY_CASES = 4  # events counted among draws; more are explained by inclusion and exclusion
MOST_SPACE_VARIABLES = 6  # variables of a listed sample space
MOST_SPACE_OUTCOMES = 216  # outcomes of one
MOST_SQUARE_OUTCOMES = 64  # outcomes of a square table of a function of two variables
MOST_UNIFORM_VALUES_IN_UNION = 30  # values of a variable; with more, a union goes by the addition rule
MOST_PATTERNS = 10_000  # patterns of a hand that are tried one by one
MOST_DRAWS_OR_KINDS = 60  # draws, or kinds of item, in those patterns
MOST_HANDS = 4  # groups of draws that a count tells apart
MOST_DRAWS_RANKED = 5  # draws whose rankings are listed
MOST_VALUES_IN_FACTOR = 2_000  # values of one factor of a generating function

# The length of the working: past each of these, the middle is left out, or a shorter form is used
MOST_JUMPS_WRITTEN = 6  # of a distribution function that is read as a table
MOST_CASES_WRITTEN = 12  # terms of a total probability or a mean, and rows of Bayes' table
MOST_FACTORS_WRITTEN = 6  # events that are joined, factors of a likelihood, and items of a hand
MOST_VALUES_WRITTEN = 5  # terms of the probability of an event about one quantity
MOST_UNIFORM_VALUES_WRITTEN = 10_000  # values of a uniform law; of more, the favourable ones are only counted
MOST_OUTCOMES_WRITTEN = 24  # favourable outcomes
LARGEST_SPACE_WRITTEN = 8  # outcomes of a sample space that is written whole
MOST_POLYNOMIALS_WRITTEN = 4  # different factors of a generating function
MOST_MODES_WRITTEN = 6  # likeliest values
MOST_ROWS_WRITTEN = 16  # rows of a table of values or outcomes
MOST_WORKED_ROWS = 10  # rows of a table of patterns or states, and terms of a sum over those or over outcomes
MOST_COLUMNS_WRITTEN = 8  # columns of a table
LARGEST_DENOMINATOR_ACROSS = 10**12  # from here on, a table of more than three values runs down the page
MOST_STAGES_WRITTEN = 3  # stages of a recurrence
MOST_STATE_COLUMNS = 5  # quantities in the state of a stage that is written
MOST_STATES = 1_500  # states of such a stage
MOST_KINDS_IN_STATE = 3  # kinds in an urn whose state is their counts, not the draws themselves

# A probability with a larger denominator is written as a decimal in the terms of a sum and in a hidden chain's tables.
LARGEST_EXACT_DENOMINATOR = 10**5
# A hidden chain with more stages or states gets the general recurrence in place of full tables.
MOST_HIDDEN_STAGES = 12
MOST_HIDDEN_STATES = 4
# A longer chain of choices, as `first` makes, is compiled as one aggregate.
MOST_CHOICES_NESTED = 8
LONGEST_MEAN_DENOMINATOR = 10**4  # Past this, a mean such as 6(1 − (5/6)⁸) is answered by its formula.

MOST_VALUES_BEFORE_FORMULA = 4
"""A hypergeometric variable with more values has its moments from the family's formulas, and not from its table."""
