"""Independence: the joint law is the product of its margins everywhere, or there is a place where it is not."""

from collections.abc import Iterator, Sequence
from itertools import islice, product

import sympy as sp

from symprob.derivation.formula import Formula, Logic, listed, relation
from symprob.derivation.formula import product as multiplied
from symprob.derivation.steps import Derived, chain, step
from symprob.errors import Undefined, Unsolved
from symprob.exact.cases import cases
from symprob.exact.logic import all_of, compare, indicator, is_condition, negation, substituted
from symprob.exact.ranges import Ranges
from symprob.exact.signs import between
from symprob.inference import dispatch
from symprob.inference.continuous.cells import cells
from symprob.inference.continuous.densities import points_for
from symprob.inference.continuous.joint import joint
from symprob.inference.continuous.pieces import equal
from symprob.inference.continuous.powers import plainly
from symprob.inference.continuous.working import lettered
from symprob.model.problem import Problem

_WITNESSES = 6


def independence(problem: Problem, quantities: Sequence[sp.Basic]) -> Derived[sp.Basic] | None:
    for method in (_by_densities, _by_witness, _by_distribution_functions):
        try:
            if found := method(problem, quantities):
                return found
        except Unsolved:
            continue
    return None


def _by_densities(problem: Problem, quantities: Sequence[sp.Basic]) -> Derived[sp.Basic] | None:
    if any(is_condition(quantity) or quantity.is_integer for quantity in quantities):
        return None
    points = points_for(problem, quantities)
    try:
        both = dispatch.density(problem, tuple(quantities), points)
    except Undefined as error:
        if error.key == "inference.impossible":
            raise
        return None
    margins = [dispatch.density(problem, (q,), (point,)) for q, point in zip(quantities, points, strict=True)]
    place = _difference(both.value, [margin.value for margin in margins], points, problem.ranges)

    def heads(at: Sequence[sp.Expr]) -> tuple[Formula, Formula]:
        each = (lettered("f", problem, [q], [point]) for q, point in zip(quantities, at, strict=True))
        return lettered("f", problem, quantities, at), multiplied(each)

    if place is None:
        line = relation(heads(points)[0], "=", heads(points)[1])
        return Derived(sp.true, lambda: [both, *margins, step("continuous.factorises", line)])
    at, joint_height, product_height = place
    lines = (chain(head, height) for head, height in zip(heads(at), (joint_height, product_height), strict=True))
    last = step("continuous.differs", *lines, point=listed(at, "()"))
    return Derived(sp.false, lambda: [both, *margins, last])


def _difference(
    whole: sp.Expr, margins: list[sp.Expr], points: Sequence[sp.Symbol], ranges: Ranges
) -> tuple[list[sp.Expr], sp.Expr, sp.Expr] | None:
    """A point inside a cell where the two sides differ, with their values; None if they agree almost everywhere."""
    undecided = False
    for case, (left, *factors) in cases(sp.Tuple(whole, *margins), ranges):
        inside, right = ranges.assuming(*case), sp.Mul(*factors)
        if equal(left, right) or equal(plainly(left, inside), plainly(right, inside)):
            continue
        for cell in cells(case, points[::-1], ranges):
            undecided = True
            for tilt in () if cell.conditions else (sp.S.Half, sp.Rational(1, 3)):
                place: dict[sp.Symbol, sp.Expr] = {}
                for x, low, high in reversed(cell.limits):
                    place[x] = _inner(low.xreplace(place), high.xreplace(place), tilt)
                heights = left.xreplace(place), right.xreplace(place)
                if 0 not in ranges.signs(heights[0] - heights[1]):
                    return [place[x] for x in points], *heights
    if undecided:
        raise Unsolved("inference.no_method")
    return None


def _inner(low: sp.Expr, high: sp.Expr, tilt: sp.Expr) -> sp.Expr:
    if low.is_infinite or high.is_infinite:
        return (
            (low + 1 / tilt - 1) if high is sp.oo and low is not -sp.oo else (0 if high is sp.oo else high) - 2 * tilt
        )
    middle = low + (high - low) * tilt
    return between(middle, high) if middle.is_number and not middle.is_Rational else middle


def _events(problem: Problem, quantities: Sequence[sp.Basic]) -> Iterator[tuple[sp.Basic, ...]]:
    """Events about each quantity, cut near values that the quantities really take."""
    numbers = [indicator(q) if is_condition(q) else q for q in quantities]
    cuts: list[list[sp.Basic]] = [[q] if is_condition(q) else [] for q in quantities]
    for part in joint(problem, *numbers).parts[:_WITNESSES]:
        inside = problem.ranges.assuming(*part.region)
        for place in inside.points({*part.variables, *part.values.free_symbols}, 3):
            for found, quantity, value in zip(cuts, quantities, substituted(part.values, place), strict=True):
                if not is_condition(quantity) and value.is_number and value.is_real:
                    simple = (sp.floor(value), sp.floor(4 * value) / 4, sp.floor(64 * value) / 64)
                    found += [compare(quantity, "<=", cut) for cut in simple]
    distinct = [sorted(dict.fromkeys(found), key=lambda event: len(str(event))) for found in cuts]
    ranks = sorted(islice(product(*(range(len(found)) for found in distinct)), 1000), key=sum)
    return (tuple(found[rank] for found, rank in zip(distinct, chosen, strict=True)) for chosen in ranks)


def _by_witness(problem: Problem, quantities: Sequence[sp.Basic]) -> Derived[sp.Basic] | None:
    tried = 0
    for events in islice(_events(problem, quantities), 10 * _WITNESSES):
        margins = [dispatch.probability(problem, event) for event in events]
        if any(margin.value in (0, 1) for margin in margins):
            continue
        both = dispatch.probability(problem, all_of(events))
        if 0 not in problem.ranges.signs(both.value - sp.Mul(*(margin.value for margin in margins))):
            return _unequal(problem, events, both, margins)
        if (tried := tried + 1) == _WITNESSES:
            break
    return None


def _unequal(
    problem: Problem, events: Sequence[sp.Basic], both: Derived[sp.Expr], margins: list[Derived[sp.Expr]]
) -> Derived[sp.Basic]:
    def last() -> object:
        together = problem.head("P", Logic("comma", tuple(map(problem.show, events))))
        apart = multiplied(problem.head("P", event) for event in events)
        values = [margin.value for margin in margins]
        return step(
            "continuous.witness", chain(together, both.value), chain(apart, multiplied(values), sp.Mul(*values))
        )

    return Derived(sp.false, lambda: [*margins, both, last()])


def _by_distribution_functions(problem: Problem, quantities: Sequence[sp.Basic]) -> Derived[sp.Basic] | None:
    points = points_for(problem, quantities)
    sides = [
        [q, negation(q)] if is_condition(q) else [compare(q, "<=", x)] for q, x in zip(quantities, points, strict=True)
    ]
    worked: list[Derived[sp.Expr]] = []
    for events in product(*sides):
        both, *margins = (dispatch.probability(problem, event) for event in (all_of(events), *events))
        split = cases(sp.Tuple(both.value, *(margin.value for margin in margins)), problem.ranges)
        if not all(equal(left, sp.Mul(*factors)) for _, (left, *factors) in split):
            if not all(map(is_condition, quantities)):
                return None
            unequal = 0 not in problem.ranges.signs(both.value - sp.Mul(*(margin.value for margin in margins)))
            return _unequal(problem, events, both, margins) if unequal else None
        worked = worked or [*margins, both]
    first = [side[0] for side in sides]
    together = problem.head("P", Logic("comma", tuple(map(problem.show, first))))
    line = relation(together, "=", multiplied(problem.head("P", event) for event in first))
    return Derived(sp.true, lambda: [*worked, step("continuous.multiplies", line)])
