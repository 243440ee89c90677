"""The steps of the density of a sum, product or quotient of two variables: its formula by name, and its limits."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Value, function, joined_by, product, relation, show
from symprob.derivation.steps import Step, chain, step
from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import is_infinite
from symprob.exact.logic import Choice, substituted
from symprob.exact.regions.decomposition import Limits, region_cells
from symprob.exact.regions.inverses import Conjunction
from symprob.exact.regions.piecewise_sums import PieceOfSum
from symprob.families.by_formula import Density
from symprob.families.distribution import Family, as_point
from symprob.inference.continuous.conditional_integrals import LawIntegral
from symprob.inference.continuous.iterated_steps import iterated_integral_steps, written_sections
from symprob.inference.continuous.joint_law_steps import joint_law_steps
from symprob.inference.integral_steps import written_iterated
from symprob.model.law_questions import DensityOf
from symprob.model.problem import Problem


def convolution_steps(problem: Problem, quantity: sp.Expr, z: sp.Expr, found: LawIntegral, head: Formula) -> list[Step]:
    """The steps for aX + bY + c, XY or X/Y, where the pair has a density; none for any other quantity."""
    law = found.law
    if any(len(part.solved) != 1 or len(part.variables) != 1 for part in found.parts):
        return []
    # A product is 0 where a factor is, but that solution counts at a single point.
    ways = {(part.solved, part.variables) for part in found.parts if part.solved[0].root != 0 or z == 0}
    if len(law.letters) != 2 or len(ways) != 1 or any(len(part.continuous) != 2 for part in law.parts):
        return []
    ((((y, root, jacobian),), (x,)),) = ways
    (first, second), jacobian = law.letters, problem.ranges.refined(jacobian)
    independent = len(law.draws) == 2 and not second.parents
    if (rule := _formula_sentence(quantity, first, second, independent=independent)) is None:
        return []
    place = {variable: root if letter == y else letter for variable, letter in law.letters.items()}
    groups = [[variable] for variable in place] if independent else [list(place)]
    densities = [DensityOf(*group, at=[place[variable] for variable in group]).head(problem) for group in groups]
    general = written_iterated(product([*densities, *([] if jacobian == 1 else [jacobian])]), [(x, -sp.oo, sp.oo)])
    sections = written_sections(found.total, [z])
    limits = (
        list(_limit_steps(law.parts[0].region, x, y, root, sections, problem.ranges)) if len(law.parts) == 1 else []
    )
    worked = partial(iterated_integral_steps, found.total, head, opening=partial(_with_densities_put_in, found))
    words: dict[str, Any] = {"solved": relation(y, "=", root), "jacobian": jacobian, "variable": x, "point": z}
    formula, *rest = worked(rule, general, **words)
    if limits and len(found.total.pieces) == 1:
        formula, rest = step(rule, chain(head, general), **words), [*worked("continuous.hence")]
    densities_stated = list(joint_law_steps(law, problem, multiplied=False))
    # The convolution formula has no use for the joint density.
    is_convolution = independent and quantity.is_Add and quantity not in (first - second, second - first)
    return [*densities_stated[: -1 if is_convolution else None], formula, *limits, *rest]


def _formula_sentence(quantity: sp.Expr, x: sp.Expr, y: sp.Expr, *, independent: bool) -> str | None:
    """The sentence that names the formula for the quantity's density, if books have one."""
    named = {
        x + y: "continuous.convolution" if independent else "continuous.density_of_sum",
        x * y: "continuous.density_of_product",
        **dict.fromkeys((x - y, y - x), "continuous.density_of_difference"),
        **dict.fromkeys((x / y, y / x), "continuous.density_of_quotient"),
    }
    is_linear = quantity.is_polynomial() and not any(quantity.diff(variable).has(x, y) for variable in (x, y))
    general = "continuous.scaled_convolution" if independent else "continuous.density_of_combination"
    return named.get(quantity, general if is_linear else None)


def _with_densities_put_in(found: LawIntegral, piece: PieceOfSum) -> list[Formula]:
    """A single integral with each density's formula at the root, before they are multiplied out."""
    law, solutions = found.law, {part.solved[0] for part in found.parts if part.solved[0].root != 0}
    if len(law.parts) != 1 or len(solutions) != 1 or [len(term.limits) for term in piece.terms] != [1]:
        return []
    if not all(isinstance(drawn, Family | Density) for drawn, _ in law.draws):
        return []
    ((y, root, jacobian),), (term,) = solutions, piece.terms
    heights = [drawn.density(as_point(used)) for drawn, used in law.draws]
    heights = [substituted(height, law.letters) for height in heights]
    if sp.Tuple(*heights).has(sp.Piecewise, Choice, sp.Abs):
        return []
    jacobian = found.ranges.assuming(*term.conditions, *term.limits[0].relations).refined(jacobian)
    factors = [*(Value(height, {y: show(root)}) for height in heights), *([] if jacobian == 1 else [jacobian])]
    return [written_iterated(product(factors), term.limits)]


def _limit_steps(
    support: Conjunction, x: sp.Symbol, y: sp.Symbol, root: sp.Expr, sections: list[Formula], ranges: Assumptions
) -> Iterator[Step]:
    """Where the integrand is not zero: the support with the root put for y, and that solved for x."""
    try:
        cells = list(region_cells(support, [y, x], ranges))
        if len(cells) != 1 or cells[0].conditions or not support:
            return
        inner, outer = cells[0].limits
        solved = [list(region_cells([edge.xreplace({y: root})], [x], ranges)) for edge in inner.relations]
    except Unsolved:
        return
    bounded = [(middle, run) for middle, run in ((x, outer), (root, inner)) if run.relations]
    stated = joined_by("comma", (_between([run.low], middle, [run.high]) for middle, run in bounded))
    if not solved or any(len(each) != 1 or each[0].conditions for each in solved):
        if sections:
            yield step("continuous.integrand_limits", *sections, support=stated)
        else:
            yield step("continuous.integrand_support", stated)
        return
    runs: list[Limits] = [outer, *(each[0].limits[0] for each in solved)]
    limits = _between([run.low for run in runs], x, [run.high for run in runs])
    yield step("continuous.integrand_limits", limits, support=stated)


def _between(lows: list[sp.Expr], middle: sp.Expr, highs: list[sp.Expr]) -> Formula:
    """The inequalities that put a value above all the finite `lows` and below all the finite `highs`."""

    def tightest(name: str, bounds: list[sp.Expr]) -> Formula | None:
        finite = [bound for bound in dict.fromkeys(bounds) if not is_infinite(bound)]
        return function(name, *finite) if len(finite) > 1 else next(map(show, finite), None)

    low, high = tightest("max", lows), tightest("min", highs)
    if low is None:
        return relation(middle, "<", high or sp.oo)
    return relation(middle, ">", low) if high is None else relation(low, "<", middle, "<", high)
