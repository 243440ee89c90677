"""A formula is derived for long enough sequences, and each shorter length is then answered by itself."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cmp_to_key
from typing import Any

import sympy as sp

from symprob.derivation.formula import listed, relation
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import Undefined, Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.cases import flat_piecewise
from symprob.exact.constants import ceiling, is_infinite
from symprob.exact.logic import any_of, compare, substituted
from symprob.exact.zeros import agrees_at
from symprob.families.distribution import Family
from symprob.families.listed_laws import Table
from symprob.inference.rules.model_structure import ranges_with_supports
from symprob.inference.rules.reductions import Reduction, fixed_steps
from symprob.model.law_questions import ProbabilityOf
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.sequence_terms import Aggregate, OrderStatistic, outermost, sequences_in
from symprob.model.variables import ancestry, is_said_by_its_use, symbols_in, variables_in
from symprob.model.written_out import can_be_written_out, with_values_for_terms, written_out
from symprob.thresholds.model import LONGEST_WRITTEN_OUT
from symprob.thresholds.rules import MOST_SHORT_LENGTHS


class ShortLength(Exception):
    """A method needs an integer symbol to be at least `least`, and its range allows less."""

    def __init__(self, symbol: sp.Symbol, least: int) -> None:
        self.symbol, self.least = symbol, least


def eventually_at_least(problem: Problem, first: Any, second: Any) -> bool:
    """Whether first ≥ second. `ShortLength` if that is settled only once a length is large enough."""
    gap = sp.expand(first - second)
    ranges = ranges_with_supports(problem, gap)
    if (known := ranges.holds(compare(gap, ">=", 0))) is not None:
        return known
    if is_said_by_its_use(compare(gap, ">=", 0)) or _is_almost_never_negative(problem, gap):
        return True
    symbol, *others = gap.free_symbols
    slope = gap.diff(symbol)
    if others or variables_in(gap) or not symbol.is_integer or not slope.is_Rational:
        raise Unsolved("sequences.order", first=first, second=second)
    root = -gap.xreplace({symbol: 0}) / slope
    raise ShortLength(symbol, int(ceiling(root)) + int(slope.p < 0 and root.is_Integer))


def _is_almost_never_negative(problem: Problem, gap: sp.Expr) -> bool:
    """Whether a function of random lengths is found to be negative with probability 0, as their tables may show."""
    if not variables_in(gap) or sequences_in(*ancestry(variables_in(gap))):
        return False
    try:
        return bool(problem.unconditioned.solve(ProbabilityOf(compare(gap, "<", 0))).value == 0)
    except Unsolved:
        return False


def require_at_least(problem: Problem, first: Any, second: Any) -> None:
    if not eventually_at_least(problem, first, second):
        raise Unsolved("sequences.no_method")


def eventual_order(problem: Problem, places: set[sp.Expr]) -> list[sp.Expr]:
    """Indices from the least to the greatest."""

    def comparison(first: sp.Expr, second: sp.Expr) -> int:
        if problem.ranges.holds(compare(first, "<=", second)):
            return -1
        return 1 if eventually_at_least(problem, first, second) else -1

    return sorted(sorted(places, key=sp.default_sort_key), key=cmp_to_key(comparison))


def write_out_terms(problem: Problem, parts: tuple[sp.Basic, ...]) -> Reduction | None:
    """The terms become ordinary variables, if every index is a small number."""
    return Reduction(*written_out(problem, parts)) if can_be_written_out(problem, parts) else None


def letter_for_long_length(problem: Problem, parts: tuple[sp.Basic, ...]) -> Reduction | None:
    """A very large length becomes a letter, so that no power with that exponent is multiplied out."""
    nodes = set(outermost(sp.Tuple(problem.condition, *parts)))
    lengths = {node.high for node in nodes if isinstance(node, OrderStatistic) and node.high.is_Integer}
    if len(lengths) != 1 or (length := lengths.pop()) <= LONGEST_WRITTEN_OUT:
        return None
    n = sp.Dummy("n", integer=True, positive=True)

    def with_letter(place: sp.Expr) -> sp.Expr:
        return n + place - length if place.is_Integer and abs(place - length) < MOST_SHORT_LENGTHS else place

    values = {
        node: node.func(*node.args[:2], *map(with_letter, node.args[2:]))
        if isinstance(node, Aggregate)
        else node.func(node.sequence, with_letter(node.index))
        for node in nodes
    }
    simpler, asked = with_values_for_terms(problem.assuming(compare(n, ">", LONGEST_WRITTEN_OUT)), parts, values)
    return Reduction(
        simpler, asked, fixed_steps(step("sequences.letter", length=relation(n, "=", length))), {n: length}
    )


def with_short_lengths(problem: Problem, question: Question[Any]) -> Derived[Any]:
    """The answer for long sequences, with a piece for each short length at which its formula does not hold.

    This is done once, around the whole question, so that its subquestions have no pieces of their own.
    """
    try:
        for node in outermost(sp.Tuple(problem.condition, *question.parts)):
            if isinstance(node, Aggregate) and not can_be_written_out(problem, question.parts):
                require_at_least(problem, node.size, 0)
        return replace(problem, splits_lengths=True).solve(question)
    except ShortLength as short:
        shortest = short
    return with_pieces_for_short_lengths(problem, question, shortest)


def with_pieces_for_short_lengths(problem: Problem, question: Question[Any], short: ShortLength) -> Derived[Any]:
    symbol, least = short.symbol, short.least
    lowest = problem.ranges.interval(symbol).inf
    if is_infinite(lowest) or least - lowest > MOST_SHORT_LENGTHS:
        raise Unsolved("sequences.short", symbol=symbol, least=least)
    longer = problem.assuming(compare(symbol, ">=", least))
    general = Derived(sp.nan) if longer.ranges.empty else longer.solve(question)
    short_answers, outside_family, agreeing = {}, [], []
    for length in map(sp.Integer, range(ceiling(lowest), least)):
        if (values := _with_consequences(problem.ranges, {symbol: length})) is None:
            continue
        if isinstance(general.value, Family) and substituted(general.value.requirement(), values) is sp.false:
            # Beta(1, n − 1) names no law at n = 1, so it says nothing false there.
            outside_family.append(compare(symbol, "==", length))
            continue
        try:
            found = problem.solve_at(values, question)
        except Undefined:
            found = Derived(sp.nan)
        if _agrees(general.value, values, found.value, problem.ranges.at(values)):
            agreeing.append(length)
        else:
            short_answers[length] = _at_once_if_constant(problem, question, values, found)
    if short_answers and not question.numeric:
        raise Unsolved("sequences.short", symbol=symbol, least=least)
    if outside_family:
        return general.then(general.value, lambda: step("inference.except_at", condition=any_of(outside_family)))
    return _in_pieces(general, short_answers, agreeing, symbol, least)


def _at_once_if_constant(
    problem: Problem, question: Question[Any], values: dict[sp.Basic, sp.Basic], found: Derived[Any]
) -> Derived[Any]:
    """The answer at a short length, in one step if the quantities are constant there, as X₁ − X̄ is at n = 1."""

    def working() -> Iterator[Step | Derived[Any]]:
        there, targets = problem.substituted(values, *question.targets)
        constants = written_out(there, targets)[1] if can_be_written_out(there, targets) else targets
        if isinstance(question, ProbabilityOf) and constants[0].is_Relational and len(set(constants[0].args)) == 1:
            key = "sequences.sure_there" if found.value == 1 else "sequences.impossible_there"
            yield step(key, chain(question.head(problem), found.value))
            return
        if not all(isinstance(part, sp.Expr) and part.is_number for part in constants):
            yield found
            return
        equations = (relation(problem.show(x), "=", c) for x, c in zip(question.targets, constants, strict=True))
        line = chain(question.head(problem), found.value)
        yield step("sequences.constant_there", line, equations=listed(dict.fromkeys(equations)))

    return Derived(found.value, working) if question.numeric and found.value is not sp.nan else found


def _with_consequences(ranges: Assumptions, values: dict[sp.Basic, sp.Basic]) -> dict[sp.Basic, sp.Basic] | None:
    """The values, with those that they force, as n = 1 does k in 1 ≤ k ≤ n; None if the ranges exclude them."""
    there = ranges.at(values)
    if there.empty:
        return None
    intervals = {symbol: there.interval(symbol) for symbol in symbols_in(*there.conditions) if symbol.is_integer}
    return values | {symbol: interval.inf for symbol, interval in intervals.items() if interval.inf == interval.sup}


def _agrees(general: Any, at: dict[sp.Basic, sp.Basic], value: Any, ranges: Assumptions) -> bool:
    """Whether the general answer, at a short length, is this value."""
    if isinstance(general, Family) and isinstance(value, Table) and len(value.values) == 1:
        # Binomial(t, 1/n) is the constant t at n = 1.
        moments = (
            moment if moment is None else substituted(moment, at) for moment in (general.mean(), general.variance())
        )
        return tuple(moments) == (value.values[0], 0)
    if not isinstance(general, sp.Basic):
        return bool(hasattr(general, "substituted") and general.substituted(at) == value)
    return agrees_at(general, at, value, ranges)


def _in_pieces(
    general: Derived[Any], short: dict[sp.Expr, Derived[Any]], agreeing: list[sp.Expr], symbol: sp.Symbol, least: int
) -> Derived[Any]:
    pieces = [(found.value, compare(symbol, "==", length)) for length, found in short.items()]
    value = flat_piecewise([*pieces, (general.value, sp.true)]) if pieces else general.value

    def working() -> Iterator[Step | Derived[Any]]:
        if general.value is not sp.nan:
            yield from (step("sequences.long_enough", condition=compare(symbol, ">=", least)), general)
        if agreeing and general.value is not sp.nan:
            yield step("sequences.short_too", condition=relation(symbol, "=", listed(agreeing)))
        for length, found in short.items():
            rule = "sequences.undefined_there" if found.value is sp.nan else "inference.at_special_value"
            yield from (step(rule, condition=compare(symbol, "==", length)), found)

    return Derived(value, working)
