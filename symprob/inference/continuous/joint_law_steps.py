"""The steps that show an integral against a joint law: the density, the evidence, and the change of variable."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import sympy as sp

from symprob.derivation.formula import (
    CaseList,
    Dots,
    Formula,
    Logic,
    Matrix,
    Name,
    Operator,
    abridged,
    applied,
    filled_in,
    function,
    joined_by,
    listed,
    product,
    relation,
    show,
    total,
)
from symprob.derivation.steps import Chain, Line, Step, chain, step
from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import resolve_branches
from symprob.exact.derivative import derivative
from symprob.exact.identities import merge_powers, split_fractional_powers
from symprob.exact.logic import INEQUALITIES, Choice, all_of, compare, conjuncts, strictly, substituted
from symprob.exact.regions.decomposition import Limits
from symprob.exact.regions.jumps import smooth_intervals
from symprob.exact.regions.piecewise_rows import without_implied_bounds
from symprob.exact.tidy import tidy
from symprob.families.by_formula import CDF, Density
from symprob.families.distribution import Distribution, as_point
from symprob.families.listed_laws import ListedDistribution
from symprob.inference.continuous.conditional_integrals import ConditionalIntegral, LawIntegral
from symprob.inference.continuous.iterated_steps import JACOBIAN, iterated_integral_steps
from symprob.inference.continuous.joint.fresh_names import by_names
from symprob.inference.continuous.joint.joint_law import JointLaw
from symprob.inference.continuous.joint.weighted_region import SolvedVariable, WeightedRegion
from symprob.inference.continuous.slope_steps import written_slope
from symprob.inference.density_constants import density_with_constant_kept
from symprob.inference.integral_steps import written_iterated
from symprob.model.law_questions import DensityOf
from symprob.model.problem import Problem
from symprob.model.variables import Variable, variables_in
from symprob.thresholds.sums_and_integrals import MOST_LINES, MOST_WORKED


def conditional_integral_steps(
    found: ConditionalIntegral, problem: Problem, head: Formula, rule: str, *general: Formula, **words: Any
) -> Iterator[Step]:
    """The steps of a conditional integral: the law, the condition's weight, and `head = general = ...` by `rule`."""
    law = found.integral.law
    yield from joint_law_steps(law, problem)
    if zigzags := law.zigzags:
        yield step("continuous.sawtooth", *(relation(node, "=", zigzags[node]) for node in sp.ordered(zigzags)))
    for x, length, count, remainder in law.periods:
        split = relation(x, "=", show(length * count) + remainder), relation(0, "<=", remainder, "<", length)
        yield step("continuous.periods", Logic("comma", split), variable=x, period=length, count=count)
    if law.rounded:
        yield step("continuous.rounding")
    for codimension, evidence in found.evidence.items():
        yield from _jacobian_step(evidence)
        first = codimension == min(found.evidence)
        by_density = "continuous.evidence_density" if first else "continuous.evidence_vanishing"
        rule_of_weight = by_density if codimension else "continuous.evidence"
        weight = written_condition_weight(problem, codimension)
        yield from iterated_integral_steps(evidence.total, weight, rule_of_weight)
    yield from _jacobian_step(found.integral)
    yield from iterated_integral_steps(found.integral.total, head, rule, *general, **words)


def written_condition_weight(problem: Problem, codimension: int) -> Formula:
    """How to write the weight of the condition: P(condition) or, if it has equations to solve, a density."""
    before, parts = problem.unconditioned, conjuncts(problem.condition)
    if not codimension:
        return before.head("P", problem.show(problem.condition))
    equations = [part for part in parts if isinstance(part, sp.Eq) and not variables_in(part.rhs)]
    if len(equations) == len(parts) == codimension:
        return DensityOf(*(part.lhs for part in parts), at=[part.rhs for part in parts]).head(before)
    return applied("f", problem.show(problem.condition))


def density_sentence(law: Distribution, dimension: int, ranges: Assumptions) -> str:
    """The sentence that introduces the density of a single draw."""
    if isinstance(law, CDF):
        x = sp.Dummy(real=True)
        jumps = any(run.jump != 0 for run in smooth_intervals(law.cdf(x), x, ranges))
        return "continuous.derivative" if jumps else "continuous.smooth_derivative"
    if isinstance(law, Density) and law.is_derivative:
        return "laws.mixed_derivative"
    return "continuous.joint_density" if dimension > 1 else "continuous.density"


def joint_law_steps(law: JointLaw, problem: Problem, *, multiplied: bool = True) -> Iterator[Step]:
    """The densities of the draws, unless there is one and the model has stated it; and their product.

    The product is `multiplied` out if it has one formula.
    """
    lines = [line for drawn, used in law.draws for line in _density_lines(drawn, used, law.letters, problem)]
    (given, used), *others = law.draws
    if not lines or (isinstance(given, Density) and not given.is_derivative and not others):
        return
    shown: list[Line] = [*lines[:MOST_LINES], *([Dots()] if lines[MOST_LINES:] else [])]
    variables = listed(abridged(law.letters))
    is_hierarchy = any(used[0].parents for _, used in law.draws)
    if not others:
        yield step(density_sentence(given, len(used), problem.ranges), *shown, variables=variables)
    elif law.has_density and len(lines) == len(law.draws) <= MOST_WORKED:
        yield from _undeclared_densities(law, lines)
        links = [product(line.head for line in lines), *(_multiplied_out(law, problem.ranges) if multiplied else [])]
        rule = "continuous.chain_rule" if is_hierarchy else "continuous.independent"
        yield step(rule, chain(joint_density_head(law, problem.unconditioned), *links), variables=variables)
    else:
        rule = "continuous.law_by_chain_rule" if is_hierarchy else "continuous.law_by_independence"
        yield step(rule, *shown, variables=variables)


def _undeclared_densities(law: JointLaw, lines: list[Chain]) -> Iterator[Step]:
    """The draws' densities, less those that the model gives by their formulas."""
    pairs = zip(law.draws, lines, strict=True)
    new = [
        (used, line) for (own, used), line in pairs if type(own) is not Density or own.is_derivative or used[0].parents
    ]
    if new[1:]:
        yield step("continuous.densities", *(line for _, line in new))
    elif new:
        ((used, line),) = new
        rule = "continuous.density_given" if used[0].parents else "continuous.density"
        yield step(rule, line, variables=listed(used))


def _multiplied_out(law: JointLaw, ranges: Assumptions) -> list[Formula]:
    """The joint density with its support, if it has one formula in the variables as they were declared."""
    if len(law.parts) != 1 or law.rounded or law.periods:
        return []
    (part,) = law.parts
    support = all_of(map(strictly, without_implied_bounds(part.region, ranges)))
    return [zero_elsewhere((merge_powers(part.weight), support))]


def _density_lines(
    law: Distribution, used: list[Variable], letters: dict[Variable, sp.Symbol], problem: Problem
) -> Iterator[Chain]:
    """The density or mass of one draw given its parents: a line for each branch, and for each jump of a `CDF`."""
    point = [letters[variable] for variable in used]
    x = as_point(point)
    values = [
        show(letters[parent])
        if problem.supposed and parent.name == letters[parent].name
        else relation(parent, "=", letters[parent])
        for parent in used[0].parents
    ]
    parents = joined_by("comma", values) if values else None
    for condition, branch in law.branches():
        given = parents if condition is sp.true else condition
        # The evidence that was put into the laws may have changed this one.
        held = [*([] if given is None else [given]), *problem.supposed]
        name = Name("p" if branch.discrete else "f", listed(used))
        head = applied(name, *point, given=joined_by("comma", held) if problem.supposed else given)
        head = (given is None and _posterior_head(used, point, problem.unconditioned)) or head
        plain = branch.substituted(dict(letters.items()))
        if isinstance(plain, CDF):
            runs = list(smooth_intervals(plain.cdf(x), x, problem.ranges))
            slopes = [(run.formula.diff(x), [*run.conditions, *Limits(x, run.low, run.high).relations]) for run in runs]
            rows = [(tidy(slope, problem.ranges), all_of(where)) for slope, where in slopes if slope != 0]
            if given is None and len(used) == 1 and all(run.jump == 0 for run in runs):
                # In the very form that a question about the density has, so that it can be recalled.
                density = problem.unconditioned.solve(DensityOf(*used, at=[by_names(x)]))
                yield chain(head, written_slope(used[0], x), density.value)
            elif rows:
                yield chain(head, written_slope(used[0], x), zero_elsewhere(*rows))
            yield from (chain(applied("P", relation(used[0], "=", r.low)), r.jump) for r in runs if r.jump != 0)
        elif not isinstance(plain, ListedDistribution):
            yield chain(head, zero_elsewhere(*_density_rows(plain, x, problem.ranges)))


def _density_rows(law: Distribution, x: sp.Basic, ranges: Assumptions) -> list[tuple[sp.Expr, sp.Basic]]:
    """Each formula of a density, with the part of the support on which it holds."""
    density, support = density_with_constant_kept(law, x), law.support(x)
    if not density.has(sp.Piecewise, Choice):
        return [(density, support)]
    branches = [(case, height) for case, height in resolve_branches(density, ranges.assuming(support)) if height != 0]
    return [(height, all_of(without_implied_bounds((*conjuncts(support), *case), ranges))) for case, height in branches]


def zero_elsewhere(*rows: tuple[Any, sp.Basic]) -> Formula:
    """A function written in cases: each formula on its region, and 0 otherwise."""
    if rows[0][1] is sp.true:
        return show(rows[0][0])
    return CaseList((*((show(formula), show(region)) for formula, region in rows), (show(0), None)))


def _jacobians(found: LawIntegral) -> dict[tuple[tuple[SolvedVariable, ...], tuple[sp.Symbol, ...]], sp.Expr]:
    """The Jacobian of each way to solve the equations, with the variables that it leaves."""
    alike: dict[Any, list[WeightedRegion]] = defaultdict(list)
    # A solution such as x = 0 of x/(x + y) = z counts at a single point.
    for part in (part for part in found.parts if part.solved and _has_weight(part)):
        alike[part.solved, part.variables].append(part)
    jacobians = {}
    for (solved, rest), parts in alike.items():
        general = sp.Mul(*(solution.jacobian for solution in solved))
        forms = {found.ranges.assuming(*part.region).refined(general) for part in parts}
        jacobians[solved, rest] = forms.pop() if len(forms) == 1 else general
    return jacobians


def _has_weight(part: WeightedRegion) -> bool:
    """Whether a solution counts on more than a single value of the point."""
    if not any(solution.root == 0 for solution in part.solved):
        return True
    return not any(edge.rel_op == "==" and not edge.free_symbols & {*part.variables} for edge in part.region)


def _jacobian_step(found: LawIntegral) -> Iterator[Step]:
    lines = []
    for (solved, _), jacobian in _jacobians(found).items():
        roots = [relation(x, "=", root) for x, root, _ in solved if by_names(root) != by_names(x)]
        if jacobian != 1 or any(solution.root.args for solution in solved):
            lines.append(joined_by("comma", [*roots, relation(JACOBIAN, "=", jacobian)]))
    distinct = list(dict.fromkeys(lines))
    if len(distinct) == 1 and (determinant := _determinant_lines(found)):
        yield step("continuous.inverse_transformation", *determinant)
    elif distinct:
        yield step("continuous.solved", *abridged(distinct, MOST_WORKED))


def density_on_image(found: LawIntegral) -> sp.Expr | None:
    """The density of a transformed pair on its open region, if it has one inverse, and one formula on one region."""
    formulas = {piece.value for piece in found.total.pieces} - {0}
    is_plain = len(formulas) == len(_jacobians(found)) == len(found.law.parts) == 1 and _determinant_lines(found)
    if not is_plain or not isinstance(value := found.total.value, sp.Piecewise) or value.args[-1].expr != 0:
        return None
    if len(value.args) > 2 or not all(isinstance(bound, INEQUALITIES) for bound in conjuncts(value.args[0].cond)):
        return None
    bounds, ((solved, _),) = conjuncts(value.args[0].cond), _jacobians(found)
    support = without_implied_bounds(found.law.parts[0].region, found.ranges)
    put_in = [substituted(edge, {x: root for x, root, _ in solved}) for edge in support]
    if len(put_in) == len(bounds) > 2 and all(map(_is_slanted_line, put_in)):
        # A slanted parallelogram is plainest as 0 < u + v < 2, 0 < u − v < 2.
        bounds = tuple(map(_without_fractions, put_in))
    region = all_of(map(strictly, bounds))
    formula = merge_powers(split_fractional_powers(formulas.pop(), found.ranges.assuming(region)))
    return sp.Piecewise((formula, region), (0, True))


def _is_slanted_line(edge: sp.Basic) -> bool:
    slopes = [(edge.lhs - edge.rhs).diff(point) for point in edge.free_symbols]
    return len(slopes) == 2 and all(slope.is_Rational for slope in slopes)


def _without_fractions(edge: sp.Basic) -> sp.Basic:
    scale = sp.denom((edge.lhs - edge.rhs).primitive()[0])
    return compare(scale * edge.lhs, edge.rel_op, scale * edge.rhs)


def pair_transformation_steps(found: LawIntegral, problem: Problem, head: Formula, value: sp.Expr) -> Iterator[Step]:
    """The inverse and its Jacobian, the image of the support, and the density there."""
    ((solved, _), jacobian), (part,) = next(iter(_jacobians(found).items())), found.law.parts
    roots, (formula, region) = {x: root for x, root, _ in solved}, value.args[0]
    yield from joint_law_steps(found.law, problem)
    yield from _jacobian_step(found)
    if (support := all_of(map(strictly, without_implied_bounds(part.region, found.ranges)))) is not sp.true:
        yield step("continuous.new_support", filled_in(support, roots), support=support)
        if region != support.xreplace(roots):
            yield step("optimum.that_is", show(region))
    put_in = product([filled_in(merge_powers(part.weight), roots), *([] if jacobian == 1 else [jacobian])])
    line = chain(head, written_change_of_variable(found), put_in, formula)
    yield step("continuous.transformation_within", line, case=region)
    yield step("continuous.zero_elsewhere", chain(head, value))


def _determinant_lines(found: LawIntegral) -> list[Line]:
    """The inverse of a transformation of a pair, and its Jacobian worked out; nothing for any other."""
    (solved, rest), jacobian = next(iter(_jacobians(found).items()))
    if rest or len(solved) != 2 or len(found.points) != 2:
        return []
    roots = {x: root for x, root, _ in solved}
    old = [x for x in found.law.letters.values() if x in roots]
    if len(old) != 2 or any(by_names(root) == by_names(x) for x, root in roots.items()):
        return []
    if all(root.is_Symbol for root in roots.values()):
        return []
    (a, b), (c, d) = ([tidy(derivative(roots[x], point), found.ranges) for point in found.points] for x in old)
    matrix = Matrix(tuple(tuple(Operator("partial", show(x), show(point)) for point in found.points) for x in old))
    numbers = product([a, d]) - product([b, c])
    slopes = Matrix(((show(a), show(b)), (show(c), show(d))))
    forms = applied("det", matrix), applied("det", slopes), numbers
    return [
        Logic("comma", tuple(relation(x, "=", roots[x]) for x in old)),
        chain(JACOBIAN, *(function("abs", form) for form in forms), jacobian),
    ]


def _over_whole_line(formula: Formula, variables: Iterable[sp.Symbol]) -> Formula:
    return written_iterated(formula, ((x, -sp.oo, sp.oo) for x in variables))


def joint_density_head(law: JointLaw, problem: Problem) -> Formula:
    """The joint density by its name, at the variables of integration."""
    variables, point = list(law.letters), list(law.letters.values())
    return _posterior_head(variables, point, problem) or DensityOf(*variables, at=point).head(problem)


def _posterior_head(variables: list[Variable], point: list[sp.Symbol], problem: Problem) -> Formula | None:
    """π(θ | data), for parameters that have the same letter as their values and were updated on something."""
    are_parameters = all(v.name == x.name and not v.law.discrete for v, x in zip(variables, point, strict=True))
    return applied(Name("pi"), *point, given=problem.evidence) if are_parameters and problem.supposed else None


def written_change_of_variable(found: LawIntegral) -> Formula:
    """The general formula: the joint density at each solution, times its Jacobian, integrated over the rest."""
    letters, name = found.law.letters.values(), Name("f", listed(found.law.letters))
    solutions = _jacobians(found)
    rest = next((rest for _, rest in solutions), ())
    terms = []
    for (solved, left), jacobian in solutions.items():
        roots = {x: root for x, root, _ in solved}
        if {*roots, *left} == set(letters) and left == rest:
            density = applied(name, *(roots.get(x, x) for x in letters))
            terms.append(density if jacobian == 1 else density * jacobian)
    # Several solutions are written out only if each counts wherever any does.
    together = not rest and all(len(piece.terms) in (0, len(terms)) for piece in found.total.pieces)
    if len(terms) == len(solutions) and (len(terms) == 1 or (together and 1 < len(terms) <= MOST_WORKED)):
        return _over_whole_line(total(terms), rest)
    summed = listed(x for x in letters if x not in rest)
    return _over_whole_line(Operator("sum", applied(name, *letters) * JACOBIAN, summed), rest)
