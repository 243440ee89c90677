"""The function to maximise (a log-likelihood or a log-posterior), its notation, and the result of maximising it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import (
    Formula,
    Name,
    Operator,
    Value,
    abridged,
    applied,
    listed,
    relation,
    rounded_decimal,
    show,
    total,
)
from symprob.derivation.steps import Derived, Step
from symprob.errors import Undefined, Unsolved
from symprob.estimation.case_analysis import Values
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import is_number
from symprob.exact.factors import factored_fraction
from symprob.exact.logic import compare, substituted
from symprob.exact.roots import ImplicitRoot
from symprob.thresholds.estimation import MOST_TERMS_SHOWN


@dataclass(frozen=True)
class Notation:
    """How a derivation writes the function, its logarithm and the statistics in them."""

    function: Formula
    logarithm: Name
    arguments: tuple[sp.Symbol, ...]
    names: Mapping[sp.Basic, Formula] = field(default_factory=dict)

    def show(self, value: Any) -> Formula:
        return Value(value, self.names) if isinstance(value, sp.Basic) else show(value)

    def condition(self, condition: sp.Basic) -> Formula:
        """A condition, with each bound on one symbol solved for it: x̄ < −1/3."""
        solved = {}
        for test in condition.atoms(Relational):
            constant, rest = (test.lhs - test.rhs).as_coeff_Add()
            factor, symbol = rest.as_coeff_Mul()
            if symbol.is_Symbol and factor.p > 0 and test.lhs != symbol:
                solved[test] = test.func(symbol, -constant / factor, evaluate=False)
        return self.show(condition.xreplace(solved))

    def sum(self, terms: Iterable[Any]) -> Formula:
        """Terms added in their order, or distances by their centres; the middle of a long sum is left out."""
        return total(abridged(map(self._term, sorted(terms, key=_centre_of_distance)), MOST_TERMS_SHOWN))

    def _term(self, term: Any) -> Formula:
        """A term with its logarithm or its sum over the sample last, as in t ln θ and (θ − 1)Σ ln xᵢ."""
        factors = sp.Mul.make_args(term) if isinstance(term, sp.Expr) else ()
        logs = [factor for factor in factors if isinstance(factor, sp.log) and factor.has(*self.arguments)]
        logs = logs or [factor for factor in factors if sp.exp(factor) in self.names and (term / factor).is_Add]
        if len(logs) != 1 or (coefficient := term / logs[0]).is_Integer:
            return self.show(term)
        if all(part.as_coeff_Mul()[0] < 0 for part in sp.Add.make_args(coefficient)):
            return -(self.show(-coefficient) * self.show(logs[0]))
        return self.show(coefficient) * self.show(logs[0])

    @property
    def head(self) -> Formula:
        return applied(self.logarithm, *self.arguments)

    def slope(self, x: sp.Symbol) -> Formula:
        """The derivative of the logarithm."""
        if len(self.arguments) == 1:
            return applied(replace(self.logarithm, accent="prime"), x)
        return Operator("partial", self.logarithm, show(x))

    def estimates(self, values: Mapping[sp.Symbol, Any]) -> Formula:
        """Each unknown, with a hat, and its value or the set of them."""
        return listed(self.valued(Name(x.name, accent="hat"), value) for x, value in values.items())

    def hatted(self, target: sp.Expr) -> Formula:
        """A function of the unknowns, with a hat on each."""
        hats = {x: Name(x.name, accent="hat") for x in self.arguments}
        return hats.get(target) or Value(target, hats)

    def valued(self, head: Formula, value: sp.Basic) -> Formula:
        """`head = value`, or `head ∈ value` for a set. A root that has no formula is given by its digits."""
        if is_number(value) and value.has(ImplicitRoot, sp.CRootOf):
            return relation(head, "approx", rounded_decimal(value))
        return relation(head, "in" if isinstance(value, sp.Set) else "=", self.show(under_one_root(divided_out(value))))


class PlainNotation(Notation):
    """The notation of a function that is no likelihood, and whose optimum is no estimate."""

    def estimates(self, values: Mapping[sp.Symbol, Any]) -> Formula:
        return listed(self.valued(Name(x.name), value) for x, value in values.items())

    def hatted(self, target: sp.Expr) -> Formula:
        return self.show(target)


def _centre_of_distance(term: Any) -> sp.Expr:
    """The number a in a multiple of |θ − a|; infinity for any other term."""
    for modulus in term.atoms(sp.Abs) if isinstance(term, sp.Expr) else ():
        number, rest = modulus.args[0].as_coeff_Add()
        if rest.is_Symbol and number.is_Rational and (number != 0 or not term.has(sp.log)):
            return -number
    return sp.oo


def under_one_root(value: sp.Basic) -> sp.Basic:
    """A positive multiple of several real square roots of symbols, as one root: √(S/(2n))."""
    scale, roots = value.as_coeff_mul() if value.is_Mul else (0, ())
    are_roots = all(root.is_Pow and root.exp in (sp.S.Half, -sp.S.Half) for root in roots)
    if scale > 0 and are_roots and sum(bool(root.free_symbols) for root in roots) > 1:
        return sp.Pow(value**2, sp.S.Half, evaluate=False)
    return value


def divided_out(value: sp.Basic) -> sp.Basic:
    """A quotient whose one statistic stands above and below the bar, with it named once: −1 − n/S."""
    top, bottom = sp.fraction(value) if value.is_Mul else (value, sp.S.One)
    if isinstance(bottom, sp.Dummy) and top.has(bottom) and top.is_polynomial(bottom) and sp.degree(top, bottom) == 1:
        return sp.expand_mul(value)
    return value


@dataclass(frozen=True)
class Objective:
    """The sum of `terms`, as a function of `unknowns` that satisfy `domain`. `ranges` are about the other symbols."""

    terms: tuple[sp.Expr, ...]
    unknowns: tuple[sp.Symbol, ...]
    domain: tuple[sp.Basic, ...]
    ranges: Assumptions
    notation: Notation
    edges: tuple[sp.Expr, ...] = ()
    """Where one of these is zero, the function has the higher of its limits."""
    is_density: bool = False
    """Whether it is a density in one unknown, in which an isolated point of the domain has no probability."""
    targets: tuple[sp.Expr, ...] = ()
    """The functions of the unknowns that are wanted, if it is not all of them."""

    @cached_property
    def log(self) -> sp.Expr:
        return sp.Add(*self.terms)

    @cached_property
    def inside(self) -> Assumptions:
        """All that is known of the symbols within the domain."""
        return self.ranges.assuming(*self.domain)

    @property
    def is_numeric(self) -> bool:
        """Whether the unknowns are the only symbols that matter."""
        moving = [term for term in self.terms if term.has(*self.unknowns)]
        return bool(sp.Tuple(*moving, *self.domain).free_symbols <= set(self.unknowns))

    def within(self, ranges: Assumptions, values: Values) -> "Objective":
        """The objective in other ranges, with values for some symbols."""
        if not values:
            return replace(self, ranges=ranges)
        terms, domain = [], list(self.domain)
        for term in self.terms:
            power, log = term.as_independent(sp.log, as_Add=False)
            fixed = isinstance(log, sp.log) and not log.has(*self.unknowns)
            if (
                fixed
                and factored_fraction(log.args[0].xreplace(values)) == 0
                and self.inside.holds(compare(power, ">=", 0))
            ):
                # A power of zero vanishes unless its exponent does.
                domain.append(compare(power, "==", 0))
            else:
                terms.append(substituted(term, values))
        return replace(self, terms=tuple(terms), domain=tuple(substituted(c, values) for c in domain), ranges=ranges)

    def over(self, block: Iterable[sp.Symbol]) -> "Objective":
        """The objective in some of its unknowns, with the others held fixed."""
        unknowns = tuple(block)
        domain = tuple(condition for condition in self.domain if condition.has(*unknowns))
        fixed = [condition for condition in self.domain if condition not in domain]
        return replace(self, unknowns=unknowns, domain=domain, ranges=self.ranges.assuming(*fixed))


@dataclass(frozen=True)
class Peak:
    """A maximiser. On a flat top, `free` unknowns take every value in a set, and `values` may use them."""

    values: Mapping[sp.Symbol, sp.Expr]
    free: Mapping[sp.Symbol, sp.Set] = field(default_factory=dict)


@dataclass(frozen=True)
class Maximum:
    """Every global maximiser, or the reason that there is none; `height` finds the supremum, which may be infinite."""

    peaks: tuple[Peak, ...]
    height: Callable[[], sp.Expr] = lambda: sp.nan
    working: Callable[[], Iterable[Step | Derived[Any]]] = tuple
    failure: Undefined | Unsolved | None = None
    settled: Peak | None = None
    """Where there is no maximum, the best values of those unknowns for which the others make no difference."""


class ZeroLikelihood(Undefined):
    """The likelihood is zero throughout the domain."""


class UnboundedLikelihood(Undefined):
    """The likelihood grows without bound as one unknown nears a point."""


def no_method(notation: Notation) -> Unsolved:
    return Unsolved("maximum.no_method", function=notation.function)


def impossible_data(notation: Notation) -> Maximum:
    """No maximum, because the data have likelihood zero throughout the domain."""
    return Maximum((), lambda: -sp.oo, failure=ZeroLikelihood("maximum.impossible", function=notation.function))


def no_maximum(height: sp.Expr | Callable[[], sp.Expr], key: str, /, **words: object) -> Maximum:
    return Maximum((), (lambda: height) if isinstance(height, sp.Basic) else height, failure=Undefined(key, **words))
