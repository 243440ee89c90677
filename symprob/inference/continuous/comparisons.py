"""Events about two independent variables whose densities are too long to integrate term by term."""

from collections.abc import Iterator

import sympy as sp

from symprob.derivation.formula import Formula, Name, Operator, applied, show, total
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.constants import is_below
from symprob.exact.degrees import degree
from symprob.exact.logic import substituted
from symprob.exact.regions.cells import Cell, Limits, cells, merged
from symprob.exact.tails import LowerGamma, UpperGamma
from symprob.families.distribution import Family
from symprob.inference.continuous.naming import letter
from symprob.inference.continuous.parts import Part
from symprob.inference.tails import density_at, is_long_at
from symprob.model.problem import Problem
from symprob.model.variables import Variable

_POINT = sp.Dummy("x", positive=True)
_LARGEST_WHOLE_SHAPE = 100


def by_conditioning(problem: Problem, event: sp.Basic, head: Formula, *_: sp.Symbol) -> Derived[sp.Expr] | None:
    """The integral of one variable's density times the rise of the other's distribution function."""
    variables = problem.variables(event)
    if len(variables) != 2 or problem.condition is not sp.true or not event.free_symbols <= set(variables):
        return None
    laws = [variable.law for variable in variables]
    numeric = [law for law in laws if isinstance(law, Family) and not law.discrete and not law.free_symbols]
    if len(numeric) < 2 or any(len(v.siblings) > 1 for v in variables):
        return None
    many_terms = any(map(_has_long_cdf, numeric)) and not any(map(_is_elementary, numeric))
    if not (many_terms or any(map(_has_long_density, numeric))):
        return None
    orders = (pair for pair in (variables, variables[::-1]) if pair[0].law.named_cdf(_POINT) is not None)
    found = [_integrated_out(problem, event, head, inner, outer) for inner, outer in orders]
    # The shorter has no complement, whose digits would cancel in a small probability.
    return min(found, key=lambda derived: len(derived.value.atoms(sp.Add)), default=None)


def _has_long_density(law: Family) -> bool:
    return law.is_large() and is_long_at(law, _POINT)


def _has_long_cdf(law: Family) -> bool:
    """Whether it is an incomplete gamma function that sympy would write out in many terms."""
    cdf = law.named_cdf(_POINT)
    if not (law.is_large() and isinstance(cdf, LowerGamma | UpperGamma) and (2 * cdf.args[0]).is_Integer):
        return False
    return not cdf.args[0].is_Integer or is_below(_LARGEST_WHOLE_SHAPE, cdf.args[0])


def _is_elementary(law: Family) -> bool:
    """Whether its density is a short polynomial times a plain exponential, against which others integrate exactly."""
    density = density_at(law, _POINT)
    exponentials = density.atoms(sp.exp)
    linear = all(degree(exponential.exp, _POINT) in (0, 1) for exponential in exponentials)
    rest = density.xreplace(dict.fromkeys(exponentials, sp.S.One))
    return not law.is_large() and linear and degree(rest, _POINT) is not None


def _integrated_out(
    problem: Problem, event: sp.Basic, head: Formula, inner: Variable, outer: Variable
) -> Derived[sp.Expr]:
    taken: set[str] = set()
    x, y = (letter(variable.stem, variable.index, taken) for variable in (inner, outer))
    supports = (*Limits(x, *inner.law.bounds()).relations, *Limits(y, *outer.law.bounds()).relations)
    whole = Part(sp.S.One, supports, (y, x), sp.Tuple())
    parts = whole.within(substituted(event, {inner: x, outer: y}), problem.ranges)
    found = merged([cell for part in parts for cell in cells(part.region, [x, y], problem.ranges)])
    assert isinstance(outer.law, Family)
    density = density_at(outer.law, y)
    constant, kernel = density.as_independent(y, as_Add=False)
    heights = dict(zip(inner.law.bounds(), (sp.S.Zero, sp.S.One), strict=True))

    def height(end: sp.Expr) -> sp.Expr:
        return heights[end] if end in heights else inner.law.named_cdf(end)

    def stated(cell: Cell) -> sp.Expr:
        low, high = map(height, cell.limits[0][1:])
        return constant * sp.Integral(kernel * (high - low), tuple(cell.limits[1]))

    def written(cell: Cell) -> Formula:
        low, high = (
            show(heights[end]) if end in heights else applied(Name("F", show(inner)), end) for end in cell.limits[0][1:]
        )
        rise = high if cell.limits[0].low in heights else high - low
        return Operator("integral", rise * applied(Name("f", show(outer)), y), *map(show, cell.limits[1]))

    value = sp.Add(*map(stated, found))

    def working() -> Iterator[Step]:
        yield step("tails.cdf", chain(applied(Name("F", show(inner)), x), inner.law.named_cdf(x)), law=inner.law)
        yield step("continuous.density", chain(applied(Name("f", show(outer)), y), density), variables=outer)
        yield step("continuous.conditioning", chain(head, total(map(written, found)), value), variable=outer)

    return Derived(value, working)
