"""Random integrands of the kinds that a probability course meets, and their integrals by mpmath."""

import random

import mpmath
import sympy as sp

x = sp.Symbol("x", real=True)
HALF = sp.S.Half
SMALL = [HALF, 1, 2, 3, 3 * HALF]
SPANS = [(0, 1), (0, sp.oo), (1, sp.oo), (-sp.oo, sp.oo), (-1, 1), (HALF, 2), (-sp.oo, HALF), (-2, -HALF), (0, sp.pi)]


def integrand(chance: random.Random, parameters=()):
    """A body that is real and smooth inside its limits, and those limits. Parameters are positive."""
    low, high = map(sp.S, chance.choice(SPANS))

    def positive():
        return sp.S(chance.choice([*SMALL, *parameters, *parameters]))

    def real():
        return positive() - chance.choice([0, 1, 2])

    def power():
        return sp.S(chance.choice([-2, -1, -HALF, HALF, 1, 2, 3, sp.Rational(1, 3), real()]))

    anywhere = [
        lambda: x ** chance.randint(1, 3),
        lambda: x + real(),
        lambda: sp.exp(real() * x),
        lambda: sp.exp(-positive() * (x - real()) ** 2),
        lambda: (positive() + (x - chance.choice([0, 0, 1])) ** 2) ** power(),
        lambda: (1 + sp.exp(chance.choice([-1, 1, 2]) * x)) ** chance.choice([-2, -1, 1]),
        lambda: 1 + sp.erf(positive() * x + chance.choice([0, 0, 1])),
        lambda: sp.atan(positive() * x),
        lambda: sp.log(positive() + x**2),
    ]
    gaps = [gap for gap, end in ((x - low, low), (high - x, high)) if end.is_finite]
    near_ends = [
        lambda: chance.choice(gaps) ** power(),
        lambda: (chance.choice(gaps) + positive()) ** power(),
        lambda: sp.log(chance.choice(gaps) + chance.choice([0, 0, 1])) ** chance.choice([1, 1, 2]),
        lambda: sp.exp(-positive() * chance.choice(gaps) ** chance.choice([-1, HALF, 1, 3])),
    ]
    waves = [
        lambda: chance.choice([sp.sin, sp.cos])(positive() * x) ** chance.randint(1, 3),
        lambda: 1 / (2 + sp.cos(x)),
    ]
    pool = anywhere + 3 * near_ends * bool(gaps) + waves * (len(gaps) == 2)
    return sp.Mul(*(chance.choice(pool)() for _ in range(chance.randint(1, 3)))), low, high


def numerically(body, low, high):
    """The integral by tanh-sinh quadrature, or None if that does not settle."""
    function = sp.lambdify(x, body, "mpmath")
    with mpmath.workdps(40):
        ends = [mpmath.mpf(end.evalf(45)) if end.is_finite else int(sp.sign(end)) * mpmath.inf for end in (low, high)]
        try:
            value, error = mpmath.quad(
                function, [ends[0], *(p for p in (-3, 0, 3) if low < p < high), ends[1]], error=True, maxdegree=6
            )
        except ZeroDivisionError:
            return None
    settled = mpmath.isfinite(value) and error < 1e-12 * (1 + abs(value)) and abs(value) < 1e9
    return complex(value).real if settled else None
