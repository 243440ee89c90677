"""The steps that show an integral against a joint law: the density, the change of variable, the limits, the stages."""

from collections.abc import Iterator, Sequence

import sympy as sp

from symprob.derivation.formula import (
    Cases,
    Formula,
    Logic,
    Name,
    Operator,
    abridged,
    applied,
    function,
    listed,
    quotient,
    relation,
    show,
    total,
)
from symprob.derivation.steps import Line, Step, chain, step
from symprob.exact.integrals import Integration
from symprob.exact.logic import all_of, substituted
from symprob.exact.regions.cells import Limits
from symprob.exact.regions.iterated import Term
from symprob.exact.regions.jumps import stretches
from symprob.exact.regions.pieces import Piece, Total
from symprob.families.custom import CDF
from symprob.families.distribution import Distribution
from symprob.families.tables import Listing, Switch
from symprob.inference.continuous.joint import Joint
from symprob.inference.continuous.parts import Part
from symprob.inference.continuous.weighing import Integrated, Weighed
from symprob.inference.integration import links
from symprob.model.problem import Problem
from symprob.model.variables import Variable

_MOST_SHOWN = 4


def lettered(letter: str, problem: Problem, quantities: Sequence[sp.Basic], points: Sequence[sp.Basic]) -> Formula:
    """A head such as f_X(x | evidence)."""
    return applied(Name(letter, listed(map(problem.show, quantities))), *points, given=problem.evidence)


def explained(found: Weighed, problem: Problem, head: Formula, rule: str, **words: object) -> Iterator[Step]:
    """The law, the weight of the evidence, and the integral that `rule` says is the answer."""
    yield from _law(found.integral.law, problem)
    for order, evidence in found.evidence.items():
        condition = problem.show(problem.condition)
        if order:
            yield from integral_steps(evidence, applied("f", condition), "continuous.evidence_density")
        else:
            yield from integral_steps(evidence, problem.unconditioned.head("P", condition), "continuous.evidence")
    yield from integral_steps(found.integral, head, rule, **words)


def _law(law: Joint, problem: Problem) -> Iterator[Step]:
    lines = [line for drawn, used in law.draws for line in _densities(drawn, used, law.letters, problem)]
    if len(law.draws) == 1:
        given, used = law.draws[0]
        rule = "continuous.joint_density" if len(used) > 1 else "continuous.density"
        rule = "continuous.derivative" if isinstance(given, CDF) else rule
    else:
        rule = "continuous.chain_rule" if any(used[0].parents for _, used in law.draws) else "continuous.independent"
    if lines:
        yield step(rule, *lines[: 2 * _MOST_SHOWN], variables=listed(abridged(law.letters)))


def _densities(
    law: Distribution, used: list[Variable], letters: dict[Variable, sp.Symbol], problem: Problem
) -> Iterator[Line]:
    point = [letters[variable] for variable in used]
    x = point[0] if len(point) == 1 else sp.Tuple(*point)
    parents = [letters[parent] for parent in used[0].parents]
    for condition, branch in law.branches() if isinstance(law, Switch) else [(sp.true, law)]:
        given = condition if condition is not sp.true else listed(parents) if parents else None
        head = applied(Name("p" if branch.discrete else "f", listed(used)), *point, given=given)
        plain = branch.substituted(dict(letters.items()))
        if isinstance(plain, CDF):
            runs = list(stretches(plain.cdf(x), x, problem.ranges))
            slopes = [(run.formula.diff(x), [*run.conditions, *Limits(x, run.low, run.high).relations]) for run in runs]
            rows = tuple((show(slope), show(all_of(where))) for slope, where in slopes if slope != 0)
            yield from [chain(head, Cases((*rows, (show(0), None))))] if rows else []
            yield from (chain(applied("P", relation(used[0], "=", r.low)), r.jump) for r in runs if r.jump != 0)
        elif not isinstance(plain, Listing):
            density, support = substituted(plain.density(x), {}), plain.support(x)
            yield chain(
                head, density if support is sp.true else Cases(((show(density), show(support)), (show(0), None)))
            )


def integral_steps(found: Integrated, head: Formula, rule: str, **words: object) -> Iterator[Step]:
    """The equations solved, and then the integral in each case of the symbols."""
    if lines := list(dict.fromkeys(line for part in found.parts for line in _solutions(part))):
        yield step("continuous.solved", *lines[:_MOST_SHOWN])
    yield from total_steps(found.total, head, rule, **words)


def _solutions(part: Part) -> Iterator[Formula]:
    if any(scale != 1 or root.args for _, root, scale in part.solved):
        jacobian = relation(function("abs", Name("J")), "=", sp.Mul(*(scale for _, _, scale in part.solved)))
        yield Logic("comma", (*(relation(x, "=", root) for x, root, _ in part.solved), jacobian))


def total_steps(found: Total, head: Formula, rule: str, **words: object) -> Iterator[Step]:
    changes = dict.fromkeys(change for piece in found.pieces for term in piece.terms for change in term.changes)
    for change in changes:
        jacobian = relation(function("abs", Name("J")), "=", change.jacobian)
        yield step("continuous.polar", Logic("comma", (*(relation(x, "=", new) for x, new in change.old), jacobian)))
    worked = [piece for piece in found.pieces if piece.terms]
    if len(found.pieces) == 1 or not worked:
        piece = worked[0] if worked else Piece((), (), found.value)
        if len(piece.terms) > 1 and len(piece.terms[0].limits) > 1:
            regions = dict.fromkeys(_region(term) for term in piece.terms)
            yield step("continuous.split", *list(regions)[: 2 * _MOST_SHOWN], count=len(regions), detail=True)
        yield step(rule, chain(head, *_stages(piece)), **words)
        return
    for place, piece in enumerate(worked[: 2 * _MOST_SHOWN]):
        if not place:
            yield step(rule, **words)
        yield step("continuous.case", chain(head, *_stages(piece)), case=all_of(piece.conditions))
    yield step("continuous.likewise" if worked[2 * _MOST_SHOWN :] else "continuous.together", chain(head, found.value))


def _region(term: Term) -> Formula:
    return Logic("comma", tuple(relation(low, "<", x, "<", high) for x, low, high in reversed(term.limits)))


def _stages(piece: Piece) -> list[Formula]:
    """The piece's integrals, with one variable fewer on each line."""
    terms = piece.terms
    depth = max((len(term.bodies) for term in terms), default=0)
    rows = [[_at_stage(term, left) for term in terms] for left in range(depth, 0, -1)]
    if len(terms) == 1 and isinstance(terms[0].last, Integration) and len(terms[0].bodies) == len(terms[0].limits):
        rows += [[link] for link in links(terms[0].last)[1:]]
    divisor = terms[0].divisor if terms else 1
    if len(terms) > 1 or (terms and divisor != 1 and terms[0].value.is_finite is not False):
        rows.append([show(term.value) for term in terms])
    sums = [total(abridged(row, _MOST_SHOWN)) for row in rows]
    return [*(part if divisor == 1 else quotient(part, divisor) for part in sums), show(piece.value)]


def _at_stage(term: Term, left: int) -> Formula:
    """The term with at most `left` variables still to be integrated."""
    if not term.bodies:
        return show(term.value)
    stage = max(len(term.bodies) - left, 0)
    formula = show(term.bodies[stage])
    for x, low, high in term.limits[stage:]:
        formula = Operator("sum" if x.is_integer else "integral", formula, show(x), show(low), show(high))
    return formula
