"""The sizes at which the continuous and countable solvers change method or give up, and shorten their working."""

# Integrals
MOST_WEIGHTED_REGIONS = 2000  # A joint law with more parts is not integrated.
MOST_LISTED_OUTCOMES = 4  # A discrete variable with more values is summed by its formula, not case by case.
MOST_LISTED_ROUNDINGS = 12  # A floor with more values is summed over; one with more residue classes is unsolved.
UNKNOWNS_TRIED = 2  # How many variables an equation is solved for, in search of an integral in closed form.
MOST_TABULATED_VALUES = 500  # A rounded quantity with more values on one region gets no table.
LARGEST_WHOLE_SHAPE = 100  # Above it, a comparison with a gamma variable is a stated integral and not a long sum.

# Rewrites that save integrals
FEWEST_REWRITTEN_VARIABLES = 3  # Fewer are integrated as they are, without convolving them or splitting by order.
FEWEST_SPLINE_TERMS = 4  # A shorter sum is convolved two terms at a time.
MOST_PAIRS_TRIED = 10  # Further pairs of terms in one sum or product are not tried for convolution.
MOST_RANKED_VARIABLES = 8  # More copies are not replaced by their ranks, which have too many permutations.
MOST_NORMALS = 200  # More normal variables get no covariance matrix, and so none of the methods that use one.
MOST_ORDERINGS = 12  # An event about normal variables that has more cases is integrated whole.
MOST_COMPARED_TERMS = 3  # Of an extreme with more terms, the differences are not preferred as coordinates.

# Sums
MOST_FINITE_INDICES = 3  # A finite model too large to list is summed only if this few vast variables made it so.
MOST_PERMUTED_INDICES = 3  # With more indices, only one order of summation is tried.
LARGEST_LISTED_INDEX = 1024  # An index that can exceed this in modulus is not taken value by value.
LONGEST_PERIOD = 100  # With a longer one the remainder becomes an index, in place of a sum for each residue class.
WIDEST_LISTED_SYMBOL = 3  # An integer symbol with a wider range is not taken value by value.
MOST_TERMS_BY_CASES = 2  # An extreme of more terms uses their distribution function, even an incomplete gamma.
WIDEST_MODE_SEARCH = 40  # The mode is not sought further from the median.
COMPARISON_BITS = 128  # A cdf that this precision cannot tell from a level is found exactly, which is slower.

# The search for events that show dependence; where it fails, independence is decided by whole laws or not at all
MOST_WITNESSES = 6  # How many sets of events, and how many regions to draw them from, are tried.
MOST_WITNESS_POINTS = 200  # How many integer points of one region are looked at.
MOST_WITNESS_VALUES = 3  # How many values of each discrete quantity are tried.

# Working
MOST_WORKED = 4  # Further integrals, sums or terms of one kind are not written out.
LONGEST_PAIR_WORKING = 8  # With more steps to the cdf of g(X, Y), its density is found by a Jacobian instead.
MOST_EXAMPLES = 3  # Further rows of a table, or densities of a long sum, are not worked.
LAST_TABULATED_SCORE = 4  # A printed table of Φ ends here.
LARGEST_SHAPE_INTEGRATED = 4  # A gamma law with a larger whole shape is read from the table of χ², not by parts.
MOST_DEGREES_INTEGRATED = 4  # With more degrees of freedom, a χ² probability is read from a table.
NORMAL_TABLE_DIGITS = 5  # The decimal places of a value of Φ, as if read from a table.
MOST_PARTS_WORKED = 16  # A region in more parts than this is shown by its first few and its last.
MOST_LINES = 8  # Further cases, regions or densities in one step are left out.
MOST_COVARIANCES_SHOWN = 6  # Further covariances that are zero are not listed.
LONGEST_REPEATED_FORMULA = 12  # A distribution function with more operations is written F(x) the second time.
LARGEST_MULTIPLIED_IN = 99  # A constant with a larger numerator or denominator stays outside an integral.
LONGEST_ANTIDERIVATIVE = 48  # One with more operations is not shown.
# An event with more points is written as a series, and not mass by mass.
MOST_MASSES_WRITTEN = 6
LARGEST_WRITTEN_HALF_GAMMA = 6  # The gamma function of a larger half-integer is not written as a multiple of √π.
MOST_TERMS_IN_FULL = 16  # A longer sum of masses is not written out.
