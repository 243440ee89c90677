"""A density's value includes the ends of its support. In print it leaves them out, if the model or the working does."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import pairwise

import sympy as sp

from symprob.derivation.answer import Answer
from symprob.derivation.formula import Applied, Formula, Listed, Name, Value
from symprob.derivation.steps import Chain, Line, Step
from symprob.exact.logic import INEQUALITIES, closure, strictly
from symprob.families.by_formula import Density
from symprob.families.distribution import Family, as_point
from symprob.model.problem import Claim
from symprob.model.variables import Variable

Edge = frozenset[str]
"""The two sides of an inequality, by their names, since each question has its own symbols."""


def has_open_ranges(answers: Sequence[Answer]) -> bool:
    """Whether the densities that the model gives by formulas have open supports or, if it has none, the working has."""
    claims = [answer.claim for answer in answers if isinstance(answer.claim, Claim)]
    laws = {variable.law for claim in claims for variable in claim.problem.variables(*claim.targets)}
    stated = sp.Tuple(*(law.support(as_point(law.variables)) for law in laws if type(law) is Density))
    worked = (said.words.get("values") for answer in answers for said in answer.derived.steps if not said.lines)
    ranges = stated.atoms(*INEQUALITIES) or {
        bound for word in filter(None, worked) for bound in _values_in(word).atoms(*INEQUALITIES)
    }
    return bool(ranges) and all(strictly(bound) == bound for bound in ranges)


def _values_in(formula: Formula) -> sp.Tuple:
    return sp.Tuple(*(node.value for node in formula.walk() if isinstance(node, Value)))


def joins_of_densities(answer: Answer) -> frozenset[Edge]:
    """The points at which a density in the working passes from one formula to another, neither of them 0."""
    lines = (line for said in answer.steps for line in said.lines if _points_of_density(line))
    values = (_values_in(line.links[-1]) for line in lines if isinstance(line, Chain) and line.links)
    pairs = (pair for value in values for density in value.atoms(sp.Piecewise) for pair in pairwise(density.args))
    joins = (left.cond for left, right in pairs if 0 not in (left.expr, right.expr))
    return frozenset(_edge(join) for join in joins if isinstance(join, INEQUALITIES))


def _edge(bound: sp.Basic) -> Edge:
    return frozenset(map(str, bound.args))


def step_with_open_ranges(said: Step, joins: Collection[Edge]) -> Step:
    """The step with the densities in its lines, and the case in which it finds one, open except at the `joins`."""
    words, points = dict(said.words), [x for line in said.lines for x in _points_of_density(line)]
    if points and isinstance(case := words.get("case"), Value):
        words["case"] = replace(case, value=_with_ends(case.value, points, closed=False, kept=joins))
    return replace(said, lines=tuple(map(with_open_ranges, said.lines)), words=words)


def with_open_ranges(line: Line) -> Line:
    """The line with an open support, if it gives a density in pieces."""
    if not isinstance(line, Chain) or not (points := _points_of_density(line)):
        return line
    links = (replace(f, value=_opened(f.value, points)) if isinstance(f, Value) else f for f in line.links)
    return replace(line, links=tuple(links))


def _points_of_density(line: Line) -> list[str]:
    """The letters of the density that a line gives; none for a named family's own, which has its usual support."""
    match line:
        case Chain(Applied(Name("f", Value(Variable() as x) | Listed((Value(Variable() as x),))), _, None)) if (
            isinstance(x.law, Family) and not x.parents
        ):
            return []
        case Chain(Applied(Name("f"), arguments)):
            return [x.name for x in _values_in(Listed(arguments)) if x.is_Symbol and not x.is_integer]
    return []


def _opened(density: sp.Basic, points: Collection[str]) -> sp.Basic:
    """The density with the value 0 on the edge of its support, if its pieces run along a line or it has only one."""
    if not isinstance(density, sp.Piecewise):
        return density
    formulas, conditions = map(list, zip(*(piece.args for piece in density.args), strict=True))
    is_in_order = all(isinstance(bound, INEQUALITIES) and bound.lts == conditions[0].lts for bound in conditions[:-1])
    for place, (formula, following) in enumerate(pairwise(formulas)):
        if 0 in (formula, following) and (is_in_order or len(formulas) == 2):
            conditions[place] = _with_ends(conditions[place], points, closed=formula == 0)
    return sp.Piecewise(*zip(formulas, conditions, strict=True), evaluate=False)


def _with_ends(condition: sp.Basic, points: Collection[str], *, closed: bool, kept: Collection[Edge] = ()) -> sp.Basic:
    bounds = (bound for bound in condition.atoms(*INEQUALITIES) if any(x.name in points for x in bound.free_symbols))
    return condition.xreplace(
        {bound: closure(bound) if closed else strictly(bound) for bound in bounds if _edge(bound) not in kept}
    )
