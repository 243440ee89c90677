"""The sizes at which the methods of `symprob.exact` give up or give way to another."""

# Balls
DIGIT_DOUBLINGS = 9  # times that the precision is doubled before a decimal is unsolved
MOST_SUMMED_TERMS = 200_000  # a sum that needs more terms added has no ball
DEEPEST_VANISHING_ORDER = 4  # derivatives taken to bound a function that vanishes at infinity; a flatter one is not

# Tails and long numbers
MOST_TAIL_TERMS = 1_000_000  # a tail whose series needs more has no ball
QUICK_TAIL_ARGUMENT = 100  # below this, Arb's own incomplete gamma and beta functions are tried first
QUICK_TAIL_BITS = 300  # at a higher precision they are not, as they may be slow
FEW_BETA_TERMS = 5000  # the incomplete beta function's series is used up to about this length, and then Arb's integral
LARGE_SHAPE = 1000  # past this shape parameter the series of a lower tail is slow, and its complement is tried
MOST_CANCELLED_BITS = 600  # a lower tail with more leading zeros is summed, and not found as a complement
MOST_INTEGRATED_BITS = 1000  # at a higher precision, large shapes that no series serves have no ball
MOST_QUANTILE_STEPS = 200  # a quantile that Newton's method has not reached by then has no ball
LARGEST_FACTORIAL_IN_SERIES = 200_000  # a series with a larger one, of a million digits, is not summed
MOST_EXPANDED_DIGITS = 20_000  # a longer power or factorial is left as it is written
READABLE_DIGITS = 30  # and so, beside one that is left, is any number longer than this

# Quadrature
STEEP_POWER = 12  # higher powers are enclosed together through their logarithm, which is slower but tighter
SLOW_SHAPE_TOTAL = 3000  # a tail with larger parameters is stepped from known values, and not computed afresh
MOST_STEPPED_BITS_LOST = 40  # a step that loses more is replaced by a fresh value
PEAK_SEARCH_REACH = 40  # how far the stretched line is scanned for the integrand's peak; a miss only costs time
TAIL_CUT_TRIES = 32  # ever further cuts tried before an integral's tail is accepted with a wide bound

# Signs
MOST_ELIMINATION_ROWS = 400  # with more rows, Fourier-Motzkin elimination proves nothing
LARGEST_SIGNED_SUM = 150  # a sum with more operations gets only the linear argument for its sign
MOST_ORTHANT_SYMBOLS = 6  # with more symbols, the signs of a polynomial's coefficients are not tried
HIGHEST_ORTHANT_DEGREE = 40  # nor are they for a higher degree
MOST_SIGN_BISECTIONS = 200  # intervals examined before a sign in one symbol is left open
MOST_BOXES = 3000  # boxes examined before the search for a negative value is unsolved
MOST_ARGUED_BOXES = 60  # later boxes get only ball arithmetic, and not the slower sign prover
SAMPLE_POINT_TRIES = 400  # random points drawn before the ranges are taken to have too few

# Algebra
LARGEST_TIDIED = 3000  # a value of a greater printed size is left as it is
HIGHEST_TIDIED_POWER = 64  # a value with a higher power of a sum is not factored
MOST_MULTIPLIED_SUMS = 8  # a product of more sums is not also tried multiplied out
MOST_FACTORED_TERMS = 5000  # a fraction with more terms is left unfactored
MOST_FACTORED_EXPONENTIALS = 40  # with more, only a common monomial is taken out
HIGHEST_SHARED_POWER = 24  # powers of one base that are further apart get separate letters, and do not cancel
MOST_JOINED_LOGARITHM_BITS = 100  # logarithms stay apart if their joint argument would be longer
MOST_SPLIT_LOGARITHM_BITS = 200  # the logarithm of a longer fraction is not split into those of primes
LARGEST_TRIAL_PRIME = 10_000  # larger prime factors stay together under one logarithm
LONGEST_RECURRENCE = 12  # steps of Γ(x + 1) = xΓ(x), or of a multiple angle; functions further apart do not cancel
LARGEST_FACTORED_BASE = 60  # a sum with more operations stays one base in a log-likelihood
LONGEST_RISING_FACTORIAL = 60  # gamma functions further apart are not cancelled to a polynomial
LARGEST_FACTORED_MULTIPLIER = 200  # a factor with more operations is not searched for the base of a power beside it
LOWEST_CLOSED_POWER = 4  # from this exponent a power of a sum is also tried unexpanded
MOST_COLLECTED_BINOMIALS = 8  # a value with more binomial coefficients is left as it is
FEW_BETA_FACTORS = 30  # B(a, b) with one argument up to this and the other past it is a short product
FAR_ERF_ARGUMENT = 20  # further out erf is written through erfc, so that no digits cancel
MANY_CONDITIONS = 32  # from this many, the parts of `and` and `or` are sorted quickly, and not as sympy would

# Roots
ROLLE_DEPTH = 3  # derivatives taken to separate roots by turning points, before bisection is used
MOST_ISOLATED_POWERS = 40  # a sum with more powers is not searched for turning points
MOST_SIGNED_LETTERS = 12  # a factor with more functions of x is not tested for a constant sign
LONGEST_CHARTED_FACTOR = 600  # a factor in several letters with more terms is unsolved
MOST_PERIODS = 100  # the zeros of a sine or cosine over more turns are unsolved
APPROACH_HALVINGS = (1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 28, 40, 64, 128, 512)  # toward an end; then its limit is used
END_CUT_TRIES = 9  # cuts toward a singular end, beyond one of which a sign must be proved; else unsolved
LARGEST_SIGNED_WHOLE = 50  # a sum with more operations has a constant sign only if all its terms do
LARGEST_EXACT_EXPONENT = 100  # beside a larger exponential, a sign that balls leave open stays open
LONG_POINT_BITS = 30  # a function is not evaluated exactly at a fraction this long
MOST_MONOTONE_PIECES = 3000  # intervals examined before the roots are unsolved
LARGEST_SIMPLE_DENOMINATOR = 10_000  # a rational root with a larger one is stated by its equation
MOST_NEWTON_STEPS = 60  # a system that has not converged by then has no ball

# Regions
DEEPEST_REWRITING = 24  # steps taken to solve one inequality before it is unsolved
MOST_HALF_TURNS = 8  # a sine, cosine or tangent over more half turns is not inverted
MOST_INTEGRATION_ORDERS = 6  # orders of the variables that are tried; a later one might have had a closed form
MOST_REGION_CELLS = 200  # an order that cuts the region into more cells is dropped
POSTPONED_POWER = 100  # a variable under a higher power is integrated last

# Integrals
DEEPEST_CASES = 8  # nested conditions on the parameters, beyond which an integral is unsolved
DEEPEST_TRANSFORMATIONS = 3  # nested substitutions and integrations by parts, beyond which an integral is stated
TRANSFORMATION_BUDGET = 30  # about how many are tried in all
LARGE_POWER = 12  # a higher power of a linear factor is not multiplied out unless nothing else works
HIGHEST_EXPANDED_DEGREE = 300  # a higher polynomial is not multiplied out even when it is no beta kernel
HIGHEST_TERMWISE_DEGREE = 60  # a higher one goes to incomplete beta and gamma functions, and not term by term
HIGHEST_FACTORED_DEGREE = 40  # a higher one in an integrand stays one base
HUGE_INTEGRAND = 150  # past this printed size or total power, no transformation is tried
LONGEST_REDUCTION = 40  # a higher power of a quadratic gives an incomplete beta function, and not a recurrence
LONGEST_BETA_REDUCTION = 12  # so do two powers whose exponents total more
LONGEST_BETA_RACE = 1000  # the integral of a beta density times I_x(p, q) is not written as a longer sum
EXPANSION_LENGTHS = (1, 2, 3, 5, 8)  # terms of an asymptotic series, tried in turn before a limit is unsolved

# Series
FEW_SERIES_TERMS = 6  # so few terms are added at once; more are first searched for a formula
SHORT_SERIES = 60  # so few are added before any formula with factorials or harmonic numbers is tried
MOST_WRITTEN_TERMS = 5000  # more are never added one by one, and the sum is stated
LONGEST_INDEX_SHIFT = 200  # terms or poles further apart are not brought together to cancel
HIGHEST_POLYNOMIAL_BINOMIAL = 4  # C(k, j) for a larger j is read as gamma functions, and not as a polynomial
MOST_MIXTURE_TERMS = 20_000  # a noncentral tail that needs more terms of its Poisson mixture gets no digits

# Sympy's own incomplete functions, which past these sizes are slow to build or give wrong digits
LARGEST_SYMPY_WHOLE_SHAPE = 1000  # A gamma tail with a larger whole or half shape stays a named function.
LARGEST_SYMPY_SHAPE = 100  # The same for any other shape, and for the total of the two of a beta tail.
FARTHEST_SYMPY_ERFC = 1000  # Further out, erfc is given as an integral.
SMALLEST_SYMPY_TAIL = "1e-7"  # Nearer to ±1, erfinv is given as a root of an equation.
