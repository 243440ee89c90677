"""Sizes for Markov chains, recursions and waiting times."""

MOST_STATES = 2_500
"""Unknowns of a first-step analysis. Past this the states are taken to be endless."""
MOST_MOVES = 30_000
"""Transitions worked out for one question."""
MOST_LOOK_BACK = 40
"""Earlier terms that an event or a rule may use."""
MOST_STATES_IN_FORMULA = 40
"""States of a chain whose law is wanted as a formula in n."""
MOST_STATES_FOR_POWER = 400
"""States for which many steps are taken at once, through the characteristic polynomial."""
STEPS_PER_STATE_FOR_POWER = 8
MOST_SWEEP_OPERATIONS = 20_000_000
MOST_SYMBOLIC_SWEEP_OPERATIONS = 20_000
MOST_SYMBOLIC_STATES = 60
"""States that lead to one another, where a probability is not a fraction."""
LEAST_STATES_FOR_DENSE_SOLVER = 12
MOST_TERMS_UNROLLED = 30
"""Terms of a recursion that are written out as ordinary variables."""
MOST_TERMS_LISTED = 100
"""Terms of a part of a chain or an endless sequence that may be listed, as observing them needs."""
MOST_STATES_SHOWN = 8
MOST_STEPS_SHOWN = 8
LONGEST_WAIT_SEARCHED = 20_000
MOST_STATES_DRAWN = 5
LONGEST_PATTERN_WRITTEN_OUT = 100
"""Places at which a pattern in independent terms is looked for without a chain."""
