"""Distributions that users give by a formula. Whether they total 1 is for `inference.validation` to say."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import Formula, applied, phrase
from symprob.errors import Invalid, Unsolved
from symprob.exact.logic import all_of, conjuncts, is_condition, substituted
from symprob.exact.numbers import Label
from symprob.families.distribution import Distribution, as_point, components_of, expression_of


def _require_whole_points(names: Sequence[sp.Basic], conditions: Sequence[sp.Basic]) -> None:
    """Refuse a fraction that is named as a value of a mass function, which would silently lose its mass."""
    for equation in sp.ordered(sp.Tuple(*conditions).atoms(sp.Eq)):
        for name, value in (equation.args, equation.args[::-1]):
            if name in names and value.is_number and not value.is_Integer:
                raise Invalid("families.mass_at_fraction", value=value)


class ByFormula(Distribution, public=False):
    """A law given by a `formula` in its own `variables`, on the `region` where some conditions hold."""

    def __init__(self, variables: Any, formula: Any, *support: Any) -> None:
        named = expression_of(variables)
        names = components_of(named)
        body, conditions = expression_of(formula), [expression_of(part) for part in support]
        wellformed = isinstance(body, sp.Expr) and not body.has(Label) and all(map(is_condition, conditions))
        if not wellformed or not all(name.is_Symbol for name in names) or len(set(names)) < len(names):
            raise Invalid("families.formula_usage", family=type(self).__name__)
        if self.discrete:
            _require_whole_points(names, conditions)
        kind = {"integer" if self.discrete else "real": True}
        local = {name: sp.Dummy(name.name, **kind) for name in names}
        self.parameters = (sp.Tuple(*local.values()), substituted(body, local), substituted(all_of(conditions), local))
        self.written = applied(type(self).__name__, named, formula, *support)
        # What depends on the point is judged with the formula's total.
        self.domain = self.domain.without(names)

    variables = property(lambda self: self.parameters[0])
    formula = property(lambda self: self.parameters[1])
    region = property(lambda self: self.parameters[2])

    @property
    def stated_ranges(self) -> list[sp.Basic]:
        """The conditions that only give a parameter's range, such as θ > 0 beside 0 < x < 1."""
        return [part for part in conjuncts(self.region) if part.free_symbols and not part.has(*self.variables)]

    def write(self) -> Formula:
        support = [] if self.region is sp.true else [self.region]
        return applied(type(self).__name__, as_point(self.variables), self.formula, *support)

    @property
    def dimension(self) -> int:
        return len(self.variables)

    @cached_property
    def free_symbols(self) -> frozenset[sp.Symbol]:
        return frozenset(self.formula.free_symbols | self.region.free_symbols) - set(self.variables)

    def at(self, expression: sp.Basic, x: sp.Basic) -> sp.Basic:
        """An expression in the local variables, at a point."""
        return substituted(expression, dict(zip(self.variables, components_of(x), strict=True)))

    def support(self, x: sp.Basic) -> sp.Basic:
        return self.at(self.region, x)

    def density(self, x: sp.Basic) -> sp.Expr:
        return self.at(self.formula, x)


class Density(ByFormula):
    """Any density, zero outside its support: `Density(x, 3 * x**2, x > 0, x < 1)`.

    >>> from sympy import Symbol
    >>> from symprob import E, rv
    >>> x = Symbol("x")
    >>> E(rv("X", Density(x, 3 * x**2, x > 0, x < 1))).value
    3/4
    """

    is_derivative = False
    """Whether the model states the joint distribution function, from which this was found."""


class Mass(ByFormula):
    """Any mass function on the integers: `Mass(k, (1 - q) * q**k, k >= 0)`.

    >>> from sympy import Symbol
    >>> from symprob import P, rv
    >>> k = Symbol("k")
    >>> P(rv("X", Mass(k, k / 6, k >= 1, k <= 3)) > 1).value
    5/6
    """

    discrete = True


class CDF(ByFormula):
    """Any distribution function, jumps allowed. It has no `density`; solvers split it into atoms and a density.

    >>> from sympy import Symbol
    >>> from symprob import P, choice, rv
    >>> x = Symbol("x")
    >>> X = rv("X", CDF(x, choice(x < 0, 0, choice(x < 1, x**2, 1))))
    >>> P(X <= 0.5).value
    1/4
    """

    def cdf(self, x: sp.Expr) -> sp.Expr:
        return self.at(self.formula, x)

    def corners(self) -> list[sp.Expr]:
        """The points at which the formula changes; `Unsolved` if it may jump at others."""
        (x,) = self.variables
        gaps = [test.lhs - test.rhs for test in self.formula.atoms(Relational) if test.has(x)]
        if self.formula.has(sp.floor, sp.ceiling, sp.Mod, sp.sign) or any(gap.diff(x).has(x) for gap in gaps):
            raise Unsolved("laws.undecided", value=self.formula)
        return list(sp.ordered({sp.expand(x - gap / gap.diff(x)) for gap in gaps}))

    def density(self, x: sp.Basic) -> sp.Expr:
        raise NotImplementedError


class Improper(ByFormula):
    """A prior in proportion to a formula whose integral need not be finite: `Improper(t, 1 / t, t > 0)`.

    >>> from sympy import Symbol
    >>> from symprob import E, Exponential, observe, rv
    >>> t = Symbol("t")
    >>> rate = rv("rate", Improper(t, 1 / t, t > 0))
    >>> E(rate, given=observe(rv("X", Exponential(rate)), [1, 3])).value
    1/2
    """


class Flat(Improper):
    """The improper prior that is constant on the whole line.

    >>> from symprob import E, Normal, observe, rv
    >>> mu = rv("mu", Flat())
    >>> E(mu, given=observe(rv("X", Normal(mu, 1)), [1, 2])).value
    3/2
    """

    def __init__(self) -> None:
        super().__init__(sp.Symbol("t"), 1)
        self.written = self.write()

    def write(self) -> Formula:
        return applied("Improper", self.variables[0], 1)


class UniformOn(ByFormula, public=False):
    """Uniform on a region. Its density is 1 until it is divided by the region's size."""

    def __init__(self, variables: Any, *region: Any) -> None:
        super().__init__(variables, 1, *region)
        self.written = applied("Uniform", expression_of(variables), *region)

    def write(self) -> Formula:
        return applied("Uniform", self.variables, self.region)

    @property
    def measure(self) -> Formula:
        """What the size of its region is called."""
        return phrase({1: "areas.length", 2: "areas.area"}.get(self.dimension, "areas.volume"))
