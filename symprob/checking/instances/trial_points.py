"""The test of a formula in symbols: numbers are put for them, at typical points and at the ends of their ranges."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice, zip_longest

import sympy as sp
from sympy.core.relational import Relational

from symprob.checking.effort import Effort
from symprob.checking.floats.inert_numbers import inert_if_large
from symprob.checking.instances.sequences import with_terms_written_out
from symprob.checking.instances.simulated_samples import with_simulated_samples
from symprob.checking.verdict import NothingFits, Verdict, undecided, worst
from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import is_number, signum
from symprob.exact.logic import compare, conjuncts, strictly, substituted
from symprob.families.distribution import Family
from symprob.model.data.row_law import RowLaw
from symprob.model.data.samples import Sample
from symprob.model.problem import Claim, Problem, support_interior
from symprob.model.sequence_terms import SequenceTerm, sequences_in
from symprob.model.variables import Variable, symbols_in, variables_in
from symprob.thresholds.checking import FORMULA_POINTS, LIMIT_OPERATIONS, TRIAL_LENGTH, TRIAL_ROWS

SymbolValues = dict[sp.Symbol, sp.Expr]
_SPECIAL = (sp.S.Zero, sp.S.One, sp.S.Half)
_MISSING = sp.Dummy()


def question_symbols(claim: Claim) -> set[sp.Symbol]:
    """The symbols that the question depends on."""
    problem = claim.problem
    stated = (*claim.targets, *claim.points, *claim.met, *claim.domains.expressions())
    found = symbols_in(problem.condition, *stated, *(fact.relation for fact in problem.facts))
    laws = {id(v.law): v.law for v in problem.variables(*stated, *claim.checked)}.values()
    found = found.union(*(law.free_symbols for law in laws), *(data.free_symbols for data in problem.samples))
    return {symbol for symbol in found if not isinstance(symbol, Variable)}


def substitute_by_name(value: sp.Basic, values: Mapping[sp.Symbol, sp.Basic]) -> sp.Basic:
    """The value with substitutions for its symbols, which are matched by name whatever assumptions they carry."""
    named = {
        symbol.name: other for symbol, other in zip(values, inert_if_large([*values.values()], value), strict=True)
    }
    try:
        return substituted(value, {s: named[s.name] for s in value.free_symbols if s.is_Symbol and s.name in named})
    except (TypeError, ZeroDivisionError):
        # sympy refuses a comparison that is not real, or a remainder modulo zero, even in a piece that is not reached.
        return sp.nan


def in_own_symbols(claim: Claim, value: sp.Basic) -> sp.Basic:
    """The value with the question's symbols, which carry assumptions, in place of the user's."""
    return substitute_by_name(value, {symbol: symbol for symbol in (*claim.symbols, *question_symbols(claim))})


def question_at(claim: Claim, point: SymbolValues) -> Claim:
    """The question with values for some of its symbols or variables."""
    typed = tuple(symbols_in(*claim.domains.expressions()))
    parts = claim.targets, claim.points, claim.met, claim.checked, claim.children, typed
    facts = [fact.relation for fact in claim.problem.facts]
    problem, done = claim.problem.substituted(point, *(item for part in parts for item in part), *facts)
    remaining = iter(done)
    targets, points, met, checked, children, placed = (tuple(next(remaining) for _ in part) for part in parts)
    domains = claim.domains.substituted(dict(zip(typed, placed, strict=True)))
    return Claim(claim.kind, targets, points, problem, claim.symbols, checked, met, children, domains)


def _observations_in_support(problem: Problem) -> list[sp.Basic]:
    """The conditions under which the symbols that stand for observed values lie in their variables' supports."""
    equations = [event.args for event in conjuncts(problem.condition) if isinstance(event, sp.Eq)]
    equations += [(data.variable, value) for data in problem.samples for value, _ in data.counts]
    observed = [(x, value) for x, value in equations if isinstance(x, Variable) and isinstance(x.law, Family)]
    parts = (part for x, value in observed if value.free_symbols for part in conjuncts(x.law.support(value)))
    parents = [parent for x, value in observed if value.free_symbols for parent in x.parents]
    # A support that moves with a parent is tried with the parent at a typical value.
    typical = next(Assumptions().assuming(*map(support_interior, parents)).points(parents), {})
    fixed = (substituted(part, {x: typical[x] for x in parents if x in typical}) for part in parts)
    return [part for part in fixed if not variables_in(part)]


def _relations(value: sp.Basic) -> list[sp.Basic]:
    return sorted(value.atoms(Relational), key=sp.default_sort_key)


def _typical_points(
    ranges: Assumptions, symbols: set[sp.Symbol], value: sp.Basic, effort: Effort
) -> list[SymbolValues]:
    """Points in the ranges, off their ends if possible, taking turns between the pieces of the value."""
    if not symbols:
        return [{}] * effort.points
    tests = _relations(value)
    pieces: dict[tuple[bool, ...], list[SymbolValues]] = {}
    count = effort.corners * 3 if tests else FORMULA_POINTS
    inner = Assumptions().assuming(*map(strictly, ranges.conditions))
    for point in [*inner.points(symbols, count)] or ranges.points(symbols, count):
        pieces.setdefault(tuple(substitute_by_name(test, point) is sp.true for test in tests), []).append(point)
    return [point for turn in zip_longest(*pieces.values()) for point in turn if point][:FORMULA_POINTS]


def _corners(
    ranges: Assumptions, point: SymbolValues, movable: Collection[sp.Symbol], relations: Sequence[sp.Basic]
) -> Iterator[SymbolValues]:
    """The point with one symbol moved to where formulas tend to fail: an end of its range or of a piece, 0, 1 or ½."""
    symbols = sorted(movable, key=str)
    sides = [relation.args for relation in relations if relation.is_Relational]
    ends = [(s, end) for s in symbols for end in (ranges.interval(s).inf, ranges.interval(s).sup)]
    ties = [(s, substituted(other, point)) for pair in sides for s, other in (pair, pair[::-1]) if s in symbols]
    for symbol, number in dict.fromkeys([*ties, *ends, *((s, number) for number in _SPECIAL for s in symbols)]):
        moved = point | {symbol: number}
        fitting = moved != point and (number.is_Integer if symbol.is_integer else number.is_Rational)
        held = (substituted(condition, moved) for condition in ranges.conditions)
        if fitting and all(condition is not sp.false and _has_value(condition) for condition in held):
            yield moved


def _has_value(formula: sp.Basic) -> bool:
    return bool(formula.has(sp.Piecewise) or not formula.has(sp.nan, sp.zoo))


def _value_at(value: sp.Basic, point: SymbolValues, near: SymbolValues, effort: Effort) -> sp.Basic | None:
    """The formula's value at the point, or its limit from a point `near` that differs in one symbol."""
    found = substitute_by_name(value, point)
    # A piece that is `nan` claims that the question has no answer there.
    if _has_value(found) or (
        value.has(sp.nan) and substitute_by_name(value.xreplace({sp.nan: _MISSING}), point) == _MISSING
    ):
        return found
    moved = [symbol for symbol in point if point[symbol] != near[symbol]]
    smooth = isinstance(value, sp.Expr) and all(isinstance(f, sp.exp | sp.log) for f in value.atoms(sp.Function))
    if not (effort.exhaustive and smooth and len(moved) == 1):
        return None
    if value.is_Matrix or sp.count_ops(value) > LIMIT_OPERATIONS or value.has(sp.Sum, sp.Integral):
        return None
    step = sp.Dummy(positive=True)
    along = substitute_by_name(
        value, point | {moved[0]: point[moved[0]] + step * signum(near[moved[0]] - point[moved[0]])}
    )
    limit = sp.limit(along, step, 0) if along.free_symbols == {step} else sp.nan
    return limit if is_number(limit) or limit in (sp.oo, -sp.oo) else None


def at_points(
    claim: Claim,
    value: sp.Basic,
    test: Callable[[Claim, sp.Basic, Effort], Verdict],
    effort: Effort,
    free: Collection[sp.Symbol] = (),
    *,
    ends: bool = True,
    suspects: Sequence[sp.Basic] = (),
) -> Verdict:
    """The verdict of a test of concrete claims, in which only the `free` symbols are left.

    It is tried at the `ends` of ranges too, and where each equation among the `suspects` holds.
    """
    value, ranges = in_own_symbols(claim, value), claim.problem.ranges
    symbols = question_symbols(claim) | (value.free_symbols & set(claim.symbols))
    general = [data for data in claim.problem.samples if data.size is not None]
    fixed = symbols - set(free)
    if not (general or fixed):
        return test(with_terms_written_out(claim), value, effort)
    if not effort.exhaustive and (value.has(sp.Integral) or (value.has(sp.Sum) and not general)):
        return undecided("checking.too_large")
    ample = _with_trial_sizes(claim, general, fixed)
    points = _typical_points(ample, symbols, value, effort) or _typical_points(ranges, symbols, value, effort)
    if not points:
        return undecided("checking.no_points")

    def test_at(point: SymbolValues, near: SymbolValues, seed: int) -> Verdict:
        place = {symbol: number for symbol, number in point.items() if symbol not in free}
        try:
            claimed, concrete = _value_at(value, place, near, effort), question_at(claim, place)
        except (TypeError, ZeroDivisionError):
            claimed = None
        if claimed is None:
            return Verdict("undecided", NothingFits())
        try:
            if general:
                problem, claimed = with_simulated_samples(
                    concrete.problem, claimed, question_at(claim, point).problem, seed
                )
                concrete = replace(concrete, problem=problem)
                if value is not sp.nan and not _has_value(claimed):
                    return Verdict("undecided", NothingFits())
            return test(with_terms_written_out(concrete), claimed, effort).at(place)
        except Unsolved as reason:
            return Verdict("undecided", reason)

    verdicts = (test_at(point, point, seed) for seed, point in enumerate(points))
    relations = [*suspects, *ample.conditions, *_relations(value)]
    moved = _corners(ranges, points[0], fixed, relations) if ends and not general else ()
    corners = (test_at(corner, points[0], 0) for corner in moved)
    if value is sp.nan:
        verdict = worst(islice(verdicts, effort.points + 2)).unproved()
        # A condition such as N = y is possible only at special points.
        conditioned = bool(verdict) and claim.problem.condition.has(*fixed)
        return next((v for v in corners if v.status == "refuted"), verdict) if conditioned else verdict
    return _verdict_on_formula(verdicts, corners, min(2, len(points)), effort)


def _with_trial_sizes(claim: Claim, general: Sequence[Sample], fixed: Collection[sp.Symbol]) -> Assumptions:
    """The symbols' ranges, with samples large enough and sequences short enough to be tried."""
    # A very small sample leaves most estimates undefined.
    sizes = [compare(data.size, ">", 2 * len(data.variable.siblings)) for data in general]
    sizes += [compare(data.size, ">=", TRIAL_ROWS) for data in general if isinstance(data.variable.law, RowLaw)]
    lengths = (SequenceTerm(x, 1).copies.length for x in sequences_in(*claim.problem.variables(*claim.targets)))
    sizes += [compare(length, "<=", TRIAL_LENGTH) for length in lengths if length in fixed]
    return claim.problem.ranges.assuming(*_observations_in_support(claim.problem), *sizes)


def _verdict_on_formula(typical: Iterable[Verdict], corners: Iterable[Verdict], needed: int, effort: Effort) -> Verdict:
    """The verdict on a formula from those at as many typical points as it takes, and then at the corners."""
    found: list[Verdict] = []
    slow, doubts = False, 0
    for verdict in typical:
        if verdict.status == "refuted":
            return verdict
        found.append(verdict)
        if not verdict and not isinstance(verdict.reason, NothingFits):
            doubts += 1
        # A test with a wide margin is a simulation, which takes long.
        slow = (verdict.margin or 0) > 1e-3
        enough = effort.points - 1 if slow else effort.points
        if sum(map(bool, found)) >= max(enough, needed) or doubts == effort.points:
            break
    agreed = [*filter(None, found)]
    # Where the typical points leave the question without an answer, the corners may give it one.
    count = effort.corners // 2 if slow else effort.corners
    for verdict in islice(corners, count if agreed or not doubts else 0):
        if verdict.status == "refuted":
            return verdict
        if verdict and len(agreed) < needed:
            agreed.append(verdict)
    if agreed and len(agreed) >= needed:
        return worst(agreed).unproved()
    return next((verdict for verdict in found[::-1] if not verdict), undecided("checking.no_points"))
