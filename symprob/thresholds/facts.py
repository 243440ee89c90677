"""Thresholds for events that are known only through facts."""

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
