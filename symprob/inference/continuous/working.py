"""The steps that show an integral against a joint law: the density, the evidence, and the change of variable."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import sympy as sp

from symprob.derivation.formula import (
    Cases,
    Formula,
    Logic,
    Name,
    Operator,
    abridged,
    applied,
    listed,
    relation,
    show,
    total,
)
from symprob.derivation.steps import Line, Step, chain, step
from symprob.exact.logic import all_of, conjuncts, substituted
from symprob.exact.regions.cells import Limits
from symprob.exact.regions.jumps import stretches
from symprob.families.custom import CDF, Density
from symprob.families.distribution import Distribution
from symprob.families.tables import Listing, Switch
from symprob.inference.continuous.joint import Joint
from symprob.inference.continuous.parts import Part, Solution
from symprob.inference.continuous.stages import JACOBIAN, total_steps
from symprob.inference.continuous.weighing import Integrated, Weighed
from symprob.inference.rules import lettered
from symprob.model.problem import Problem
from symprob.model.variables import Variable, variables_in

_MOST_SHOWN = 4


def explained(
    found: Weighed, problem: Problem, head: Formula, rule: str, *general: Formula, **words: Any
) -> Iterator[Step]:
    """The law, the weight of the evidence, and the integral that `rule` and the `general` formula give."""
    yield from _law(found.integral.law, problem)
    if zigzags := found.integral.law.zigzags:
        yield step("continuous.sawtooth", *(relation(node, "=", zigzags[node]) for node in sp.ordered(zigzags)))
    for x, length, count, remainder in found.integral.law.periods:
        split = relation(x, "=", show(length * count) + remainder), relation(0, "<=", remainder, "<", length)
        yield step("continuous.periods", Logic("comma", split), variable=x, period=length, count=count)
    if found.integral.law.rounded:
        yield step("continuous.rounding")
    for order, evidence in found.evidence.items():
        yield from _solved(evidence)
        by_density = "continuous.evidence_density" if order == min(found.evidence) else "continuous.evidence_vanishing"
        rule_of_weight = by_density if order else "continuous.evidence"
        yield from total_steps(evidence.total, weight_head(problem, order), rule_of_weight)
    yield from _solved(found.integral)
    yield from total_steps(found.integral.total, head, rule, *general, **words)


def weight_head(problem: Problem, order: int) -> Formula:
    """The probability of the condition or, if `order` of its equations make that zero, its density."""
    before, parts = problem.unconditioned, conjuncts(problem.condition)
    if not order:
        return before.head("P", problem.show(problem.condition))
    equations = [part for part in parts if isinstance(part, sp.Eq) and not variables_in(part.rhs)]
    if len(equations) == len(parts) == order:
        return lettered("f")(before, *(part.lhs for part in parts), *(part.rhs for part in parts))
    return applied("f", problem.show(problem.condition))


def _law(law: Joint, problem: Problem) -> Iterator[Step]:
    lines = [line for drawn, used in law.draws for line in _densities(drawn, used, law.letters, problem)]
    if len(law.draws) == 1:
        given, used = law.draws[0]
        if isinstance(given, Density):
            return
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
            rows = [(slope, all_of(where)) for slope, where in slopes if slope != 0]
            yield from [chain(head, zero_elsewhere(*rows))] if rows else []
            yield from (chain(applied("P", relation(used[0], "=", r.low)), r.jump) for r in runs if r.jump != 0)
        elif not isinstance(plain, Listing):
            yield chain(head, zero_elsewhere((plain.density(x), plain.support(x))))


def zero_elsewhere(*rows: tuple[Any, sp.Basic]) -> Formula:
    """Formulas on their regions."""
    if rows[0][1] is sp.true:
        return show(rows[0][0])
    return Cases((*((show(formula), show(region)) for formula, region in rows), (show(0), None)))


def _solutions(found: Integrated) -> dict[tuple[tuple[Solution, ...], tuple[sp.Symbol, ...]], sp.Expr]:
    """The Jacobian of each way to solve the equations, with the variables that it leaves."""
    alike: dict[Any, list[Part]] = defaultdict(list)
    for part in (part for part in found.parts if part.solved):
        alike[part.solved, part.variables].append(part)
    jacobians = {}
    for (solved, rest), parts in alike.items():
        general = sp.Mul(*(solution.jacobian for solution in solved))
        forms = {found.ranges.assuming(*part.region).refined(general) for part in parts}
        jacobians[solved, rest] = forms.pop() if len(forms) == 1 else general
    return jacobians


def _solved(found: Integrated) -> Iterator[Step]:
    lines = (
        Logic("comma", (*(relation(x, "=", root) for x, root, _ in solved), relation(JACOBIAN, "=", jacobian)))
        for (solved, _), jacobian in _solutions(found).items()
        if jacobian != 1 or any(solution.root.args for solution in solved)
    )
    if distinct := list(dict.fromkeys(lines)):
        yield step("continuous.solved", *distinct[:_MOST_SHOWN])


def _over_all(formula: Formula, variables: Iterable[sp.Symbol]) -> Formula:
    for x in variables:
        formula = Operator("sum" if x.is_integer else "integral", formula, show(x), show(-sp.oo), show(sp.oo))
    return formula


def against_density(found: Weighed, problem: Problem, quantity: sp.Expr) -> list[Formula]:
    """The general integral of the quantity, which heads a calculation that goes case by case."""
    letters = found.integral.law.letters
    density = applied(Name("f", listed(letters)), *letters.values(), given=problem.evidence)
    body = show(substituted(quantity, letters)) * density
    return [_over_all(body, reversed(letters.values()))] if len(found.integral.total.pieces) > 1 else []


def change_of_variables(found: Integrated) -> Formula:
    """The joint density at each solution, times its Jacobian, integrated over the other variables."""
    letters, name = found.law.letters.values(), Name("f", listed(found.law.letters))
    solutions = _solutions(found)
    rest = next((rest for _, rest in solutions), ())
    terms = []
    for (solved, left), jacobian in solutions.items():
        roots = {x: root for x, root, _ in solved}
        if {*roots, *left} == set(letters) and left == rest:
            density = applied(name, *(roots.get(x, x) for x in letters))
            terms.append(density if jacobian == 1 else density * jacobian)
    # Several solutions are written out only if each counts wherever any does.
    together = not rest and all(len(piece.terms) in (0, len(terms)) for piece in found.total.pieces)
    if len(terms) == len(solutions) and (len(terms) == 1 or (together and 1 < len(terms) <= _MOST_SHOWN)):
        return _over_all(total(terms), rest)
    summed = listed(x for x in letters if x not in rest)
    return _over_all(Operator("sum", applied(name, *letters) * JACOBIAN, summed), rest)
