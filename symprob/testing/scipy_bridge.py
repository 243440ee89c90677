"""From a `scipy.stats` distribution to its exact twin. scipy itself is never imported."""

from collections.abc import Callable
from functools import cache
from typing import Any

import sympy as sp

from symprob import families
from symprob.errors import Invalid
from symprob.exact.constants import is_number
from symprob.families.distribution import Family
from symprob.testing.law_values import LawInLetters, as_ball, constant
from symprob.testing.twins import Twin

# Each takes scipy's shape parameters, in scipy's order, and gives the law with `loc` 0 and `scale` 1.
STANDARD_LAWS: dict[str, Callable[..., Family]] = {
    "bernoulli": lambda p: families.Binomial.of(1, p),
    "beta": families.Beta.of,
    "betabinom": families.BetaBinomial.of,
    "binom": families.Binomial.of,
    "cauchy": lambda: families.Cauchy.of(0, 1),
    "chi2": families.ChiSquared.of,
    "erlang": lambda a: families.Gamma.of(a, 1),
    "expon": lambda: families.Exponential.of(1),
    "f": families.FRatio.of,
    "fisk": lambda c: families.LogLogistic.of(c, 1),
    "gamma": lambda a: families.Gamma.of(a, 1),
    "geom": families.Geometric.of,
    "hypergeom": families.Hypergeometric.of,
    "invgamma": lambda a: families.InverseGamma.of(a, 1),
    "laplace": lambda: families.Laplace.of(0, 1),
    "logistic": lambda: families.Logistic.of(0, 1),
    "lognorm": lambda s: families.LogNormal.of(0, s),
    "lomax": lambda c: families.Lomax.of(c, 1),
    "nbinom": families.NegativeBinomial.of,
    "norm": lambda: families.Normal.of(0, 1),
    "pareto": lambda b: families.Pareto.of(1, b),
    "poisson": families.Poisson.of,
    "randint": lambda low, high: families.DiscreteUniform.of(low, high - 1),
    "rayleigh": lambda: families.Rayleigh.of(1),
    "t": families.StudentT.of,
    "triang": lambda c: families.Triangular.of(0, c, 1),
    "uniform": lambda: families.Uniform.of(0, 1),
    "weibull_min": lambda c: families.Weibull.of(c, 1),
}


def twin(distribution: Any, /, *arguments: Any, **named: Any) -> Twin:
    """The exact twin of a frozen `scipy.stats` distribution, or of a named law of symprob's with numbers as parameters.

    An unfrozen one takes its `arguments` here, which spares the time that scipy takes to freeze it. Floats count at
    their binary values.

    >>> from scipy import stats
    >>> twin(stats.norm(0, 2)).sf(20.0)
    Decimal('7.61985302416052606597334325160E-24')
    >>> float(twin(stats.binom, 10, 0.5).pmf(5))
    0.24609375
    """
    if not (arguments or named):
        if isinstance(distribution, Family) and not distribution.free_symbols:
            return Twin.of(distribution)
        if hasattr(distribution, "dist"):
            distribution, arguments, named = distribution.dist, distribution.args, distribution.kwds
    name = getattr(distribution, "name", None)
    if name not in STANDARD_LAWS or not hasattr(distribution, "shapes"):
        raise Invalid("testing.no_twin", thing=name or repr(distribution)[:60], known=", ".join(STANDARD_LAWS))
    general, shapes, names = _standard_law(name, distribution.shapes or "")
    given = dict(zip(names, map(constant, arguments), strict=False))
    for key, value in named.items():
        given[key] = constant(value)
    is_complete = len(given) == len(arguments) + len(named)
    loc, scale = given.pop("loc", 0), given.pop("scale", 1) if "scale" in names else 1
    if is_complete and given.keys() == set(shapes) and _are_finite(loc, scale, *given.values()) and as_ball(scale) > 0:
        parameters = [given[shape] for shape in shapes]
        found = Twin(general, parameters, loc, scale)
        if general.is_clearly_valid(parameters) or _is_valid(found.law):
            return found
    raise Invalid("testing.twin_parameters", name=name, names=", ".join(names))


@cache
def _standard_law(name: str, listed_shapes: str) -> tuple[LawInLetters, list[str], list[str]]:
    """The law in letters, the names of its shapes, and the names of all of scipy's arguments."""
    shapes = listed_shapes.replace(",", " ").split()
    general = LawInLetters(STANDARD_LAWS[name], len(shapes))
    return general, shapes, [*shapes, "loc"] if general.discrete else [*shapes, "loc", "scale"]


def _are_finite(*numbers: Any) -> bool:
    return all(isinstance(number, (int, float)) or is_number(number) for number in numbers)


def _is_valid(law: Family) -> bool:
    return law.requirement() is sp.true and all(value.is_Integer for value in law.whole_parameters())
