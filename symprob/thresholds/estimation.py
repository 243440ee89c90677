"""Sizes at which an estimate changes its method, is left unsolved, or has its working shortened."""

# Likelihoods and cases
MOST_HIDDEN_OUTCOMES = 64  # with more, hidden variables are averaged by the general solvers, which multiply out
MOST_POINTS_COMPARED = 8  # a mode that depends on symbols, among more values than this, is unsolved
MOST_CASE_SPLITS = 60  # an argument that splits into cases more often is unsolved
LARGEST_LOG_MULTIPLE = 9  # a condition with a larger multiple of a logarithm is not rewritten in powers
HIGHEST_MOMENT = 6  # the method of moments gives up if the moments up to this order do not fix the unknowns

# Maxima in one unknown
MOST_EXPONENTIALS_SOLVED = 2  # a derivative with more is not solved by formula; its roots are isolated numerically
MOST_TERMS_JOINED = 3  # a derivative with more is searched for roots as a sum, not over one denominator
MOST_FRACTIONS_JOINED = 40  # the same for a sum of rational functions, whose numerator is a polynomial
MOST_FACTORS_EXPANDED = 2000  # a longer rising factorial is kept as a ratio of gamma functions
MOST_INTEGERS_TRIED = 400  # where all else fails, so many integers are compared one by one; more are unsolved
HIGHEST_RATIO_POWER = 200  # with a higher power in it, the ratio L(k)/L(k - 1) is not formed
COMPARISON_BITS = 128  # heights that balls of this precision cannot tell apart are compared exactly

# Maxima in several unknowns
LONGEST_CONCAVITY_TEST = 60  # operations; a longer function is not proved concave by its second derivative
NEWTON_STEPS = 60  # a stationary point that is not reached by then is not found
NEWTON_HALVINGS = 60  # a step that still does not climb after so many ends the search
NEWTON_BITS = 192  # the precision of that search; more is slower, and less may fail to certify the point
DESCENT_SWEEPS = 20_000  # rounds spent guessing which constraints of a quadratic bind; a wrong guess is refused
MOST_VERTICES = 5000  # with more, least absolute deviations are not found by trying each vertex
MOST_COLLAPSING_PATHS = 4  # paths tried for each scale, in search of one on which a likelihood is unbounded

# Sample sizes and limits
MOST_FORMULA_TRIALS = 3000  # integers put into a condition that cannot be solved for its symbol
MOST_QUESTION_TRIALS = 120  # integers at which a question with no general formula is asked
MOST_DOUBLINGS = 24  # of the step, in a search for an integer on each side of a threshold
LONGEST_PERIOD = 24  # a sequence with a longer one is not split by residues

# Length of the working
MOST_VALUES_SUMMARISED = 200  # data with more distinct values are worked on directly, not through a general formula
MOST_DIGITS_OF_POWER = 3  # a larger constant factor of a likelihood stays a power
LONGEST_CONSTANT = 40  # characters; a longer constant factor of a likelihood is written C
MOST_CONSTANT_FACTORS = 12  # a constant of more factors is written C without being multiplied out
MOST_TERMS_SHOWN = 8  # the middle of a longer sum or product is left out
LONGEST_DERIVATIVE = 60  # terms or operations; a longer derivative is not shown over one denominator
MOST_MASSES_MULTIPLIED = 4  # a likelihood of more observed variables is given only in its collected form
MOST_DERIVATIVES_SHOWN = 3  # a function of more pieces gets only its table of signs
MOST_ROWS_SHOWN = 12  # further candidates for a maximum, or terms at each end of a derivative, are left out
LONGEST_EXACT_ENTRY = 8  # operations; a longer number is shown in a table or an interval as a decimal
AWKWARD_FRACTION = 2000  # a statistic of measurements is rounded if its numerator times its denominator is as great
CLOSE_DATA = 100  # a mean this many times the spread of the values is not rounded where it is subtracted from them
HIGHEST_DEGREE_SHOWN = 12  # a root of a longer polynomial is stated as a root of the derivative itself
MOST_INFORMATIONS_SHOWN = 2  # the Fisher information of further draws is added without its working
MOST_TERMS_VARIED = 3
"""Terms in which two samples may differ, in the search for a pair that shows a statistic not to be sufficient."""
TRIAL_VALUES = 5
"""Values that each of those terms may take."""
MOST_TERMS_SQUARED = 40
"""Terms of a statistic whose square is tried, in writing a sufficient statistic as a function of it."""
MOST_SAMPLES_LISTED = 128
"""Outcomes of a finite sample that are listed to show a statistic to be sufficient."""
