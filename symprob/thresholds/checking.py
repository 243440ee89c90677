"""The checker's sizes that are the same at any `Effort`. Past most of them a verdict is "undecided"."""

# Formulas
FORMULA_POINTS = 8  # values of the symbols kept ready, in case the first ones leave the question without an answer
LINE_POINTS = 6  # values of the symbols at which a line of the derivation is tried
EXPANDED_OPERATIONS = 600  # a longer difference is not multiplied out to prove that it is zero
EXPANDED_EXPONENT = 60  # nor is one with a power as high as this
FACTORED_OPERATIONS = 300  # a longer P(A and B) - P(A)P(B) is not factored to find where it vanishes
LIMIT_OPERATIONS = 80  # a longer formula is not tried where it has only a limit
INERT_NUMBER = 10_000  # a larger number is put into a formula without its powers and factorials being worked out
INERT_EXPONENT = 200  # and so is any number, if the formula has a higher power

# Parts of a claim
NORMALISED_LAWS = 4  # further laws with unknown constants are not tested for totalling 1
TABLE_ROWS = 150  # of a longer table, a selection is compared in floating point
DENSITY_PIECES = 8  # further pieces of a formula get no test point of their own
LIKELIEST_VALUES = 300  # less likely values of a discrete law are left out of its entropy
MODE_RIVALS = 40  # less likely values are not compared with a mode
VITERBI_VARIABLES = 8  # the joint mode of more variables is tested by Viterbi's method
INDEPENDENT_QUANTITIES = 8  # more are not tested for independence
INDEPENDENCE_CELLS_LISTED = 150  # a larger joint table is tested for independence only at its quartiles
INDEPENDENCE_CELLS_SAMPLED = 30  # the same, where the outcomes are not listed

# Listing outcomes
EVIDENCE_CASES = 24  # equations in the evidence that split into more cases are not checked
TERMS_AT_ONCE = 3  # a longer sum, product or extreme becomes a running total, so that outcomes merge
SYMBOLIC_STAGES = 24  # more variables with symbolic or irrational probabilities are not listed exactly
EXACT_OBSERVATIONS = 1000  # a larger sample's likelihood is worked in floating point
LISTED_VALUES = 20_000  # a variable with more likely values is sampled
LISTED_CONDITIONAL_VALUES = 24  # in a simulation, so is one with this many if its law has random parameters
LISTING_PASSES = 10  # how many times over a listing may fill the cells that its effort allows

# Integrals and sums in floating point
ARRAY_CELLS = 3_000_000  # no larger array is made
BALL_POINTS = 40_000  # a function that numpy lacks is evaluated in balls, and at no more points
INTEGRAL_NODES = 400  # nodes of the fixed rule for an integral in a formula; more would settle sharper peaks
SUM_TERMS = 2000  # a sum in a formula that needs more terms has no value
AREA_NODES = 1000  # nodes for the area under a claimed density between two test points
BOX_NODES = 300  # nodes along each side of a box, for the volume under a claimed joint density
QUADRATURE_PANELS = 256  # panels at the start; more would meet narrower events
QUADRATURE_SPLIT = 8  # the parts into which a rough panel is cut
QUADRATURE_ROUNDS = 13  # panels are cut no more often
QUADRATURE_ROUGH_PANELS = 800  # if more panels are rough, none is cut
QUADRATURE_CELLS = 150_000  # with more discrete outcomes at the nodes, the model is sampled

# Simulation
LATTICE_AXES = 8  # more variables get a plain simulation in place of a lattice, and no search for a negative density
AXIS_BINS = 96  # more bins follow a density more closely, and need a longer pilot run
SAMPLING_BATCHES = 16  # more batches measure the error better, and take longer
COARSEST_MARGIN_REFINED = 0.25  # a quick check follows a simulation with a long one, unless its margin is wider
TILTED_BINS, TILTED_CELLS = 64, 32  # stretches of a law that a rare event reweighs, and the cells of each
UNTILTED_SHARES = (0.5, 0.3, 0.1, 0.05)  # how much of its own law a variable keeps, after each pilot run
ADAPTED_MEANS = 60  # with more means to estimate, the sampler adapts only to the evidence
SHUFFLED_ITEMS = 10_000  # a larger urn is not shuffled as a deck; its values are weighed at each draw

# Searches: a longer one is slower, and less likely to miss what it looks for
NEGATIVE_DENSITY_ZOOMS = 3
FACT_SEARCH_STARTS = 12
FACT_SEARCH_ROUNDS = 80
MAXIMUM_SEARCH_ISLANDS = 4
MAXIMUM_SEARCH_STARTS = 600
MAXIMUM_SEARCH_GENERATIONS = 250

# The longest that a sequence is written out to test a formula in its length; longer ones cost more dimensions.
TRIAL_LENGTH = 5
SUFFICIENCY_TERMS = 6
"""Observations in the grid of samples on which sufficiency is tested."""
SUFFICIENCY_VALUES = 5
"""Values of each of them."""

# Simulated rows are at least so many, so that each class is likely to have some.
TRIAL_ROWS = 16

PATHS_AND_HORIZON = {False: (2_000, 400), True: (10_000, 600)}
"""Simulated paths of a process, and the terms of each, in a quick check and in a thorough one."""
WEIGHTED_PATHS = 400_000
"""Paths that are followed with their probabilities, added up over all the steps."""
WEIGHTED_HORIZON = {False: 4_000, True: 6_000}
"""Steps for which they are followed, in a quick check and in a thorough one."""
LATE_TIME = {False: 150, True: 1_000}
"""The step at which a chain is expected to have reached its limit, in a quick check and in a thorough one."""
STEPS_BEFORE_MATRIX = 200
"""Steps after which a wait among a few states is followed by its transition matrix, which is quicker."""
NEGLIGIBLE_PATH, RARE_PATH = 1e-20, 1e-13
"""A path less likely than the first is dropped. What those between the two contribute shows what that may cost."""
PATH_BATCHES = 16
PATH_CELLS = 2**15
"""Cells in which a law with no generator of its own is taken to be even, when its terms are simulated."""
PATH_VALUES = 400
"""Values that one term of a simulated path may take from a list."""
BALANCED_STATES = 150
"""States of a chain whose stationary law is put into its equations."""
# Finite laws are fitted to facts about moments only if they have at most this many joint outcomes.
MOMENT_SEARCH_OUTCOMES = 729
# An approximation is added up value by value only within this distance of the mean.
MOST_APPROXIMATING_TERMS = 10_000

# Intervals and tests
NULL_SEARCH_STEPS = 60  # Newton steps, and halvings of each, in the search for a null value or a maximum
MOST_SAMPLES_SIMULATED = 50_000  # whole samples, by which a power, a p-value or an interval's coverage is tested
FEWEST_SAMPLES_SIMULATED = 2000  # with room for fewer, samples are not simulated
VALUES_PER_DRAW = 2  # observations in those samples for each draw that the effort allows, since they are cheap
FEWEST_NORMAL_TERMS_MERGED = 3  # a quick check draws a normal sum of so many terms as one variable
MOST_TOTALS_LISTED = 20_000  # a count with more possible values is not enumerated
