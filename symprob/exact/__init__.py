"""Exact mathematics with no probability in it: numbers, signs, roots, regions, integrals, series and digits."""

import sympy as sp

from symprob.exact.balls import BINDING_OPERATORS
from symprob.exact.quadrature import integral_ball
from symprob.exact.series.sum_balls import sum_ball

# The errors of quadrature and of a partial sum are bounded with balls and signs, so `ball` is told of them from above.
BINDING_OPERATORS.update({sp.Integral: integral_ball, sp.Sum: sum_ball})
