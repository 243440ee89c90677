"""Sizes at which the solver for Markov chains, recursions and waiting times changes method, gives up or abridges."""

MOST_STATES = 2_500
"""Unknowns of a first-step analysis. Past this the states are taken to be infinitely many."""
MOST_MOVES = 30_000
"""Transitions worked out for one question."""
MOST_LOOK_BACK = 40
"""Earlier terms that an event or a rule may use."""
MOST_STATES_IN_FORMULA = 40
"""States of a chain whose law is wanted as a formula in n."""
MOST_STATES_FOR_POWER = 400
"""States for which many steps are taken at once, through the characteristic polynomial."""
STEPS_PER_STATE_FOR_POWER = 8
"""With no more steps than this for each state, the steps are taken one at a time."""
MOST_SWEEP_OPERATIONS = 20_000_000
"""Steps times transitions, when the steps are taken one at a time. Past this the question is unsolved."""
MOST_SYMBOLIC_SWEEP_OPERATIONS = 20_000
"""The same limit where a probability is not a fraction."""
MOST_SYMBOLIC_STATES = 60
"""States that lead to one another, where a probability is not a fraction."""
LEAST_STATES_FOR_DENSE_SOLVER = 12
"""Fewer equations are always solved by sparse elimination."""
MOST_TERMS_UNROLLED = 30
"""Terms of a recursion that are written out as ordinary variables."""
MOST_TERMS_LISTED = 100
"""Terms in a slice of a chain or of an infinite sequence that may be listed. More may only be observed."""
MOST_STATES_SHOWN = 8
"""States that the working lists in full."""
MOST_STEPS_SHOWN = 8
"""Steps of a chain that the working follows one by one. Of more, it shows the first few."""
MOST_PATHS_LISTED = 8
"""Paths in an event that the working lists, in place of a table of states."""
MOST_STEPS_BY_MATRIX = 1_000
"""Steps for which the working shows the power of the transition matrix."""
MOST_POWERS_SHOWN = 4
"""Powers of the matrix that the working multiplies out on the way."""
MOST_UNKNOWNS_ELIMINATED = 6
"""Unknowns of a linear system whose elimination the working shows."""
LEAST_WIDTH_OF_RUIN = 4
"""Distance between the two ends of a walk, from which the working solves a difference equation."""
MOST_GENERATIONS_ITERATED = 10
"""Generations through which a branching process's generating function is composed with itself."""
LONGEST_WAIT_SEARCHED = 20_000
"""Steps within which a quantile of a waiting time is sought."""
MOST_STATES_DRAWN = 5
"""States of a transition diagram."""
LONGEST_PATTERN_WRITTEN_OUT = 100
"""Places at which a pattern in independent terms is looked for without a chain."""
REFLECTED_LENGTHS = range(3, 1001)
"""Steps of a simple walk whose paths are counted by reflection; those of a shorter one are listed."""
MOST_ENDS_SHOWN = 12
"""Last positions of a walk that each have a term in a sum."""
