"""Change of variable: the density on a surface g = z, by solving for one variable and dividing by |∂g/∂x|."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import sympy as sp
from sympy.simplify.fu import TR8

from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import resolve_branches
from symprob.exact.derivative import derivative
from symprob.exact.logic import compare, strictly
from symprob.exact.regions.decomposition import undecided_relations
from symprob.exact.regions.inequalities import solve_inequalities
from symprob.exact.regions.root_splitting import split_roots
from symprob.inference.continuous.joint.weighted_region import SolvedVariable, WeightedRegion


def change_of_variable(
    part: WeightedRegion, gaps: Sequence[sp.Expr], ranges: Assumptions, choice: int = 0
) -> Iterator[WeightedRegion]:
    """The part where every gap is zero, with the joint density of the gaps as its weight.

    A gap that no continuous variable moves only narrows the region, so that part has fewer variables `solved`.
    `choice` says which variable to prefer where an equation can be solved for several.
    """
    if not gaps:
        yield part
        return
    gap, *later = sorted(gaps, key=lambda g: len(g.free_symbols & part.continuous))
    inside = ranges.assuming(*part.region)
    if not gap.is_Symbol and gap.is_rational_function() and not gap.is_polynomial():
        gap = min(gap, sp.cancel(gap), key=lambda g: len(g.free_symbols))
    candidates = [x for x in reversed(part.variables) if x in part.continuous and sp.expand(gap).has(x)]
    if not candidates:
        level = undecided_relations([compare(sp.expand(gap), "==", 0)], inside)
        if level is not None:
            yield from change_of_variable(part.narrowed(*level), later, ranges, choice)
        return
    candidates.sort(key=lambda x: _awkwardness(gap, x))
    turn = choice % len(candidates)
    failures = []
    for x in (*candidates[turn:], *candidates[:turn]):
        try:
            found = list(_solve_for_variable(x, gap, replace(part, values=sp.Tuple(part.values, *later)), ranges))
        except Unsolved as error:
            failures.append(error)
            continue
        for inner in found:
            yield from change_of_variable(replace(inner, values=inner.values[0]), inner.values[1:], ranges, choice)
        return
    raise failures[0]


def from_one_side(part: WeightedRegion, gap: sp.Expr, side: int, ranges: Assumptions) -> WeightedRegion:
    """The part less any edge along the surface `gap = 0` that it reaches only from the other side."""
    region, inside = [], ranges.assuming(*part.region)
    moving = [x for x in part.continuous if gap.has(x)]
    for edge in part.region:
        height = edge.gts - edge.lts if edge.rel_op in ("<=", ">=") else sp.S.Zero
        along = moving and height.free_symbols & part.continuous == set(moving)
        rates = {derivative(height, x) / derivative(gap, x) for x in moving} if along else set()
        leaves = len(rates) == 1 and inside.sign(rates.pop()) == -side
        region.append(strictly(edge) if leaves else edge)
    return replace(part, region=tuple(region))


def _awkwardness(gap: sp.Expr, x: sp.Symbol) -> tuple[bool, bool]:
    """A sort key that prefers to solve for a variable in which the gap is linear, and then with a numeric slope."""
    slope = derivative(gap, x)
    return bool(slope.has(x)), not slope.is_number


def _solve_for_variable(
    x: sp.Symbol, gap: sp.Expr, part: WeightedRegion, ranges: Assumptions, sheet: sp.Basic | None = None
) -> Iterator[WeightedRegion]:
    """The parts on the surface `gap = 0`, or only on that `sheet` of it: one for each root x, with its Jacobian."""
    for case in solve_inequalities(
        [compare(gap, "==", 0) if sheet is None else sheet], x, ranges.assuming(*part.region)
    ):
        equations = [relation for relation in case if relation.rel_op == "=="]
        root = next((equation.rhs for equation in equations if equation.lhs == x), None)
        sheets = [equation for equation in equations if equation.free_symbols & part.continuous]
        if any(equation.lhs != x for equation in sheets):
            # A sheet along which x is free, as y = 0 is of xy = 0, is solved for another variable.
            if len(sheets) == 1:
                other = next(y for y in reversed(part.variables) if y in part.continuous and sheets[0].has(y))
                beside = part.narrowed(*(relation for relation in case if relation not in sheets))
                yield from _solve_for_variable(other, gap, beside, ranges, sheets[0])
            continue
        narrowed = part.narrowed(*case)
        if root is None:
            yield narrowed
            continue
        # The region has no points where its own edges have no real value.
        if any(side.xreplace({x: root}).has(sp.zoo, sp.nan, sp.I) for edge in narrowed.region for side in edge.args):
            continue
        fixed = narrowed.at({x: root})
        if (region := undecided_relations(fixed.region, ranges)) is None:
            continue
        inside = ranges.assuming(*region)
        slope = _slope_at(root, gap, x, inside)
        if slope == 0:
            if any(equation.lhs != x for equation in equations):
                continue
            raise Unsolved("continuous.stationary", variable=x, point=root)
        jacobian = 1 / _factorwise_modulus(slope)
        solved = (*fixed.solved, SolvedVariable(x, root, jacobian))
        for more, scale in resolve_branches(jacobian, inside):
            weight = split_roots(fixed.weight * scale, inside.assuming(*more))
            yield replace(fixed, weight=weight, region=(*region, *more), solved=solved)


def _slope_at(root: sp.Expr, gap: sp.Expr, x: sp.Symbol, ranges: Assumptions) -> sp.Expr:
    slope = derivative(gap, x)
    if slope.has(sp.sin, sp.cos) and root.has(sp.asin, sp.acos):
        # Single waves at an inverse wave are algebraic.
        return sp.factor(sp.expand_trig(TR8(slope).xreplace({x: root})))
    slope = slope.xreplace({x: root})
    return slope if slope.is_Atom else sp.factor(split_roots(slope, ranges))


def _factorwise_modulus(value: sp.Expr) -> sp.Expr:
    """|value|, with bars only on odd powers. Sympy would rewrite the modulus of a root through complex parts."""
    factors = (factor.as_base_exp() for factor in sp.Mul.make_args(value))
    return sp.Mul(*((sp.Abs(b, evaluate=False) if p.is_integer and not p.is_even else b) ** p for b, p in factors))
