"""Splitting into cases where the symbols' ranges leave a sign open, and joining the results in one formula."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, Generic, TypeVar

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.cases import Undecided, declared_signs, split_and_rerun
from symprob.exact.constants import absolute
from symprob.exact.factors import factored_fraction
from symprob.exact.logic import all_of, any_of, compare, conjuncts, negation, substituted
from symprob.exact.numbers import Label
from symprob.exact.zeros import agrees_at
from symprob.thresholds.estimation import LARGEST_LOG_MULTIPLE, MOST_CASE_SPLITS

T = TypeVar("T")
Values = Mapping[sp.Basic, sp.Expr]


@dataclass(frozen=True)
class SolvedCase(Generic[T]):
    """What an argument gave where `conditions` hold. Those that are equations were used to put `values` for symbols."""

    conditions: tuple[sp.Basic, ...]
    values: Values
    ranges: Assumptions
    result: T

    def giving(self, result: Any) -> "SolvedCase[Any]":
        """The same case with another result."""
        return SolvedCase(self.conditions, self.values, self.ranges, result)


def split_into_cases(
    argue: Callable[[Assumptions, Values], T], ranges: Assumptions, *, on: Callable[[sp.Basic], bool] = lambda _: True
) -> list[SolvedCase[T]]:
    """Run `argue`, and again in each case of any sign that it cannot decide, if `on` accepts that condition."""
    splits = count()

    def split(case: SolvedCase[None], undecided: Undecided) -> Iterator[SolvedCase[None]]:
        if not on(undecided.cases[0]):
            raise undecided
        if next(splits) > MOST_CASE_SPLITS or set(undecided.cases) & set(case.conditions):
            raise Unsolved("roots.undecided", expression=undecided.gap) from None
        parts = (_narrowed(case, condition) for condition in undecided.cases)
        return (part for part in parts if not part.ranges.empty)

    whole = SolvedCase((), {}, ranges, None)
    return list(split_and_rerun([whole], lambda case: case.giving(argue(case.ranges, case.values)), split))


def _narrowed(case: SolvedCase[None], condition: sp.Basic) -> SolvedCase[None]:
    """The part of a case where a condition holds. An equation is used to put a value for one of its symbols."""
    narrower = case.ranges.assuming(condition)
    if narrower.empty:
        return replace(case, ranges=narrower)
    tie = isinstance(condition, sp.Eq)
    fixed = isolate_symbol(condition, sorted(condition.free_symbols, key=str), case.ranges) if tie else {}
    # Between 0 and n, a count is 0 when n is.
    squeezed = [s for c in narrower.conditions for s in c.free_symbols - fixed.keys()] if fixed else []
    zeros = {s: sp.S.Zero for s in squeezed if narrower.sign(s) == 0}
    fixed = {symbol: value.xreplace(zeros) for symbol, value in fixed.items()} | zeros
    merged = {symbol: value.xreplace(fixed) for symbol, value in case.values.items()} | fixed
    rest = narrower.assuming(*declared_signs(*fixed)).at(fixed)
    # The argument may bring a symbol in afresh, as it does the total distance from a median.
    rest = rest.assuming(*(compare(symbol, "==", 0) for symbol, value in fixed.items() if value == 0))
    return SolvedCase((*case.conditions, condition), merged, rest, None)


def isolate_symbol(
    equation: sp.Eq, symbols: Sequence[sp.Symbol], ranges: Assumptions | None = None
) -> dict[sp.Basic, sp.Expr]:
    """The last of the symbols in which an equation is linear, with its value; nothing if there is none.

    Its coefficient is a fraction or, failing that, a size that the ranges keep from zero.
    """
    gap = sp.expand_mul(equation.lhs - equation.rhs)
    fractions_last = sorted(symbols, key=lambda symbol: bool(gap.coeff(symbol).is_Rational))
    for symbol in reversed(fractions_last):
        slope, rest = gap.coeff(symbol), gap.xreplace({symbol: sp.S.Zero})
        size = ranges is not None and slope.is_integer and not slope.has(symbol) and ranges.sign(slope)
        if (size or (slope.is_Rational and slope)) and sp.expand(gap - rest - slope * symbol) == 0:
            return {symbol: -rest / slope}
    return {}


def _covers_case(formula: sp.Basic, case: SolvedCase[sp.Basic]) -> bool:
    """Whether a formula gives the result of a case too."""
    value = formula.xreplace(case.values)
    is_single = isinstance(value, sp.FiniteSet) and len(value) == 1
    return agrees_at(value.args[0] if is_single else value, {}, case.result, case.ranges)


def join_cases(cases: Sequence[SolvedCase[sp.Basic]], ranges: Assumptions) -> sp.Basic:
    """One formula that is right in every case: a shared one, the greatest or least of several, or pieces."""
    formulas: list[sp.Basic] = []
    owners = []
    for case in sorted(cases, key=lambda case: (len(case.values), -len(case.result.free_symbols))):
        owner = next((formula for formula in formulas if _covers_case(formula, case)), case.result)
        if owner not in formulas:
            formulas.append(owner)
        owners.append((case, owner))
    if len(formulas) == 1:
        return formulas[0]
    if all(isinstance(formula, sp.Expr) and not formula.has(Label) for formula in formulas):
        for extreme, sign in ((sp.Max, ">="), (sp.Min, "<=")):
            gaps = (
                (c, factored_fraction(c.result - formula.xreplace(c.values))) for c in cases for formula in formulas
            )
            if all(not gap.has(sp.nan, sp.zoo) and c.ranges.holds(compare(gap, sign, 0)) for c, gap in gaps):
                return extreme(*formulas)
    usual = max(formulas, key=[owner for _, owner in owners].count)
    pieces = []
    for formula in (formula for formula in formulas[::-1] if formula != usual):
        own = [case for case, owner in owners if owner == formula]
        owners = [(case, owner) for case, owner in owners if owner != formula]
        pieces.append((formula, separating_condition(own, [case for case, _ in owners], ranges)))
    return sp.Piecewise(*pieces, (usual, True))


def separating_condition(
    cases: Sequence[SolvedCase[Any]], rivals: Sequence[SolvedCase[Any]], ranges: Assumptions
) -> sp.Basic:
    """A short condition that holds in each of some cases, and in none of their rivals."""
    found: list[sp.Basic] = []
    for case in cases:
        if ranges.assuming(*case.conditions).holds(any_of(found)):
            continue
        kept = list(case.conditions)
        for condition in case.conditions:
            others = [other for other in kept if other is not condition]
            # A condition may be what makes a later one real.
            later = case.conditions[case.conditions.index(condition) + 1 :]
            guards_later = any(_possibly_complex(c, ranges) for c in later)
            if not guards_later and all(_excludes_case(others, rival, ranges) for rival in rivals):
                kept = others
        found.append(all_of(map(without_logarithms, kept)))
    # Sympy refuses to compare what is not real, even beside a condition that is false.
    whole = any_of(found)
    real = {node: node.func(absolute(node.args[0]), *node.args[1:]) for node in _possibly_complex(whole, ranges)}
    return substituted(whole, real)


def _possibly_complex(condition: sp.Basic, ranges: Assumptions) -> list[sp.Expr]:
    """The roots and logarithms in a condition whose arguments may be negative."""
    roots = (power for power in condition.atoms(sp.Pow) if power.exp.is_Rational and not power.exp.is_Integer)
    return [node for node in (*roots, *condition.atoms(sp.log)) if -1 in ranges.signs(node.args[0])]


def _excludes_case(conditions: Sequence[sp.Basic], case: SolvedCase[Any], ranges: Assumptions) -> bool:
    """Whether the conditions are proved to fail throughout a case."""
    inside = case.ranges.assuming(*(substituted(condition, case.values) for condition in conditions))
    return inside.empty or ranges.assuming(*conditions, *case.conditions).empty


def undefined_where(formula: sp.Basic, condition: sp.Basic, ranges: Assumptions) -> sp.Basic:
    """The formula, with no value where a condition holds."""
    if condition is sp.false:
        return formula
    if isinstance(formula, sp.Piecewise):
        return sp.Piecewise((sp.nan, condition), *formula.args)
    parts = conjuncts(negation(condition))
    bounds = [_as_inequality(part, ranges.assuming(*parts)) for part in parts]
    needed = all_of(essential_conditions(bounds, Assumptions()))
    return sp.Piecewise((formula, needed), (sp.nan, True))


def _as_inequality(condition: sp.Basic, ranges: Assumptions) -> sp.Basic:
    """The condition k ≠ 0 as k > 0, if k is never negative."""
    for sign in "<>" if isinstance(condition, sp.Ne) else "":
        if ranges.holds(compare(condition.lhs, f"{sign}=", condition.rhs)):
            return compare(condition.lhs, sign, condition.rhs)
    return condition


def without_logarithms(condition: sp.Basic) -> sp.Basic:
    """A comparison of logarithms as one of their arguments, which has a meaning where one of them is zero."""
    if not condition.is_Relational:
        return condition
    terms = [term.as_coeff_Mul() for term in sp.Add.make_args(condition.lhs - condition.rhs)]
    if not all(times.is_Integer and abs(times) <= LARGEST_LOG_MULTIPLE and isinstance(f, sp.log) for times, f in terms):
        return condition
    left, right = (sp.Mul(*(term.args[0] ** abs(k) for k, term in terms if k * side > 0)) for side in (1, -1))
    return compare(left, condition.rel_op, right)


def essential_conditions(conditions: Sequence[sp.Basic], ranges: Assumptions) -> list[sp.Basic]:
    """The conditions of a case, less those that follow from the others and from the rest of its ranges."""
    # After an equation was used, the ranges hold its consequences too.
    tied = any(isinstance(condition, sp.Eq) for condition in conditions)
    rest = tuple(condition for condition in ranges.conditions if condition not in conditions)
    return Assumptions(() if tied else rest).essential(conditions)
