"""Sums and products of independent terms that occur nowhere else, replaced by one variable with their density."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations, islice

import sympy as sp

from symprob.derivation.formula import Formula, Name, abridged, applied
from symprob.derivation.formula import total as added
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import Undefined
from symprob.families.distribution import Distribution
from symprob.inference import dispatch
from symprob.inference.continuous.densities import throughout
from symprob.inference.continuous.laws import as_law
from symprob.inference.continuous.naming import defining, letter_for, stand_ins
from symprob.inference.continuous.splines import Convolved, Spline, spline_of
from symprob.inference.rules.means import each
from symprob.inference.rules.structure import Reduction, independent_groups, without
from symprob.model.problem import Problem
from symprob.model.variables import draw, variables_in

_FEWEST_VARIABLES = 3
_FEWEST_FOR_SPLINES = 4
_MOST_PAIRS = 10


def _candidates(whole: sp.Basic) -> Iterator[tuple[type, Sequence[sp.Expr]]]:
    """Independent terms of one sum or product: a long sum whole, and otherwise two at a time, innermost first."""
    for node in dict.fromkeys(sp.postorder_traversal(whole)):
        if node.is_Relational and isinstance(node.lhs, sp.Expr):
            node = node.lhs - node.rhs
        if node.is_Add or node.is_Mul:
            alone = [group[0] for group in independent_groups(node.args) if len(group) == 1]
            terms = [term for term in alone if any(not v.law.discrete for v in variables_in(term))]
            terms.sort(key=lambda term: variables_in(term)[-1].serial)
            if node.is_Add and len(terms) >= _FEWEST_FOR_SPLINES:
                yield from ((sp.Add, part) for part in (terms, terms[:-1], terms[1:]) if len(part) > 2)
            yield from ((node.func, pair) for pair in islice(combinations(terms, 2), _MOST_PAIRS))


def combined(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    if (size := sum(not variable.law.discrete for variable in problem.variables(*targets))) < _FEWEST_VARIABLES:
        return None
    for operation, terms in _candidates(sp.Tuple(problem.condition, *targets)):
        part, mark = operation(*terms), sp.Dummy(real=True)
        if len(terms) == 2 and sum(not v.law.discrete for v in problem.unconditioned.variables(part)) == size:
            continue
        scale, core = terms[0].as_coeff_Mul()
        values = {core: (mark - (part - terms[0])) / scale if operation is sp.Add else mark / (part / core)}
        if (restated := without(problem, targets, values, part)) is None:
            continue
        (place,) = stand_ins(problem, targets, [part], "STWVZUQ")
        x = letter_for(problem, targets, place[0])
        if (found := _law(problem.unconditioned, part, terms, x, place[0])) is None:
            continue
        (variable,) = draw(found.value, [place])
        final = without(*restated, {mark: variable})
        return final and Reduction(*final, partial(_working, defining(problem, variable, part), found))
    return None


def as_one(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """The least expression that holds all of several variables, as one variable with its distribution."""
    whole, mark = sp.Tuple(*targets), sp.Dummy(real=True)
    nodes = (node for node in sp.postorder_traversal(whole) if isinstance(node, sp.Expr) and variables_in(node)[1:])
    part = next((node for node in nodes if not variables_in(whole.xreplace({node: mark}))), None)
    if part is None:
        return None
    found = dispatch.distribution(problem, (part,))
    (variable,) = draw(found.value, stand_ins(problem, targets, [part], "STWVZUQ"))
    working = partial(_working, defining(problem, variable, part), found)
    return Reduction(problem.unconditioned, tuple(whole.xreplace({part: variable})), working)


def _working(quantity: Formula, law: Derived[Distribution]) -> list[Step | Derived[object]]:
    return [step("continuous.combined", quantity=quantity), law]


def _law(
    problem: Problem, part: sp.Expr, terms: Sequence[sp.Expr], x: sp.Symbol, stem: str
) -> Derived[Distribution] | None:
    """The law of the part, if it has a density in closed form."""
    if len(terms) == 2:
        found = throughout(problem, [part], [x])
        if found is None or found.value.has(sp.Integral, sp.Sum):
            return None
        return Derived(as_law(found.value, [x], problem.ranges), lambda: [found])
    try:
        counts = Counter(each(problem, lambda p, term: dispatch.density(p, (term,), (x,)), terms))
    except Undefined:
        return None
    whole = Spline.unit()
    for density, count in counts.items():
        if (spline := spline_of(density.value, x)) is None:
            return None
        whole *= spline**count

    def working() -> Iterator[Step | Derived[object]]:
        yield from list(counts)[:3]
        lines = (
            chain(applied(name, x), added(abridged(spline.terms(x), 6)))
            for name, spline in ((Name("f", Name(stem)), whole), (Name("F"), whole.integral()))
        )
        yield step("continuous.splines", *lines, count=len(terms))

    return Derived(Convolved(x, whole), working)
