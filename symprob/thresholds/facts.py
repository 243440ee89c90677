"""Thresholds for events and variables that are known only through facts."""

# Values and bounds

# With more regions, few linear facts are solved by a program in the regions, and not in the intersections.
FEW_VENN_REGIONS = 16
# A box has 2^n corners, so a multilinear expression in more unknowns is unsolved.
MOST_UNKNOWNS_AT_CORNERS = 10
# The solver of equations is told that this many probabilities lie in [0, 1]; more would slow each test of a sign.
MOST_RANGED_PROBABILITIES = 64

# Explanations

# Longer lists of equations are abridged, and longer tables of regions are left out.
MOST_FACT_ROWS = 16
# The search for a textbook argument stops after this many probabilities, and the equations are shown instead.
MOST_DERIVED_PROBABILITIES = 250
# The extra cost, in steps, of passing through an event that is neither a plain union nor a plain intersection.
AWKWARD_EVENT_COST = 4
# More independent events are multiplied in one step, and not two at a time in every way.
FEW_INDEPENDENT_EVENTS = 3
# Inclusion and exclusion has 2^n - 1 terms, so it is not tried on a larger union.
MOST_EVENTS_IN_UNION = 4

# Moments

# Facts are tested against the inequalities among this many quantities, and covariance matrices up to this size.
MOST_QUANTITIES_COMPARED = 8
LARGEST_COVARIANCE_MATRIX = 4
# A polynomial with more terms is not multiplied out.
MOST_MOMENT_TERMS = 2000

# Claims

# A proof is sought among products of this many known amounts, while its program has no more entries than this.
MOST_FACTORS_IN_PROOF = 3
LARGEST_PROOF_PROGRAM = 12_000
MOST_REGIONS_IN_PROOF = 64
# A counterexample is sought at this many averages of at most this many corners of the region that the facts allow.
COUNTEREXAMPLE_TRIES = 400
# This many are tried before a proof is sought, since a proof takes longest to fail.
FIRST_COUNTEREXAMPLE_TRIES = 20
COUNTEREXAMPLE_CORNERS = 24
MOST_CASES_OF_EVENTS = 6  # an event about independent ones that has more cases is not added up case by case
