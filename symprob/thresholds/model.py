"""Thresholds for samples and likelihoods, for checking a model, and for finding where a question is defined."""

# Samples and likelihoods

# From this length a list of numbers is kept as Python integers, and its likelihood is shown with a product sign.
LONG_SAMPLE = 200
# A longer run of masses is not added up, so its censored value is unsolved; a wider ratio of gammas is not cancelled.
MOST_CONSECUTIVE_TERMS = 500
# With more distinct observed values, their logarithms are neither simplified nor kept apart.
MOST_LOGARITHMS = 30
# A larger frequency table keeps its product as powers, and is not multiplied out to one number.
MOST_MULTIPLIED_OBSERVATIONS = 1000

# The statement of the model

# Names that only later terms of a sequence use do not appear in the steps.
MOST_TERMS_SEARCHED_FOR_NAMES = 20
# Definitions that only later variables' laws use are not stated.
MOST_LAWS_SEARCHED_FOR_NAMES = 200

# Validity of laws

# A parameter that adds up more random choices is not split into their cases to find its symbols' ranges.
MOST_CHOICES_IN_PARAMETER = 6
# A condition on more random parameters is not tested at the corners of their supports, and gives symbols no range.
MOST_PARENTS_AT_CORNERS = 4
# Points tried in search of a negative density or a count that is not whole; more would catch more, more slowly.
COUNTEREXAMPLE_POINTS = 8
# A mass function with more values is tested at its two ends only, for which it must be monotone.
MOST_MASSES_TESTED = 12

# Definedness and special values

# These quick proofs of probability zero look so far and no farther; a solver is then asked for the probability.
NULL_EVENT_GUARDS = 4
NULL_EVENT_ANCESTORS = 12
NULL_EVENT_DERIVATIVES = 4
NULL_EVENT_VARIABLES = 2
# More exclusions than this, in a finite model, are first weighed together in one pass.
MOST_EXCLUSIONS_WEIGHED_SINGLY = 2
# A question is asked again at this many special values of its symbols; the answer is stated away from any others.
MOST_SPECIAL_VALUES = 4

# Terms of a sequence of symbolic length that are made variables once it has a number; longer ones stay aggregates.
LONGEST_WRITTEN_OUT = 200

# With more combinations of its parents' values, a column of a general sample of rows is not counted class by class.
MOST_PARENT_CASES = 64
MOST_GIVEN_VALUES = 6
"""Values of a given variable at which a question is answered one by one, and not at a symbol."""
MOST_OPENING_LINES = 4  # Longer lists of laws, and a few times longer ones of names or facts, are abridged.
MOST_OBSERVATIONS_LISTED = 24  # Of a longer sample, only the first few values and the last are shown.
