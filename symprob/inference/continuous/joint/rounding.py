"""Floors, ceilings and remainders, each removed by one more integer variable or by listing its few values."""

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import floor
from symprob.exact.logic import all_of, compare
from symprob.exact.regions.decomposition import region_cells
from symprob.inference.continuous.joint.fresh_names import integration_variable
from symprob.inference.continuous.joint.weighted_region import WeightedRegion
from symprob.thresholds.sums_and_integrals import MOST_LISTED_ROUNDINGS


def without_rounding(part: WeightedRegion, taken: set[str], ranges: Assumptions) -> Iterator[WeightedRegion]:
    """Parts that make up this one, in which no variable is rounded."""
    if sp.false in part.region:
        return
    nodes = (n for n in sp.postorder_traversal(part.expressions) if isinstance(n, sp.floor | sp.ceiling | sp.Mod))
    node = next((node for node in nodes if node.has(*part.variables)), None)
    if node is None:
        yield part
        return
    names = set(taken)
    split = _by_unit_intervals if node.free_symbols & part.continuous else _by_residues
    for inner in split(part, node, integration_variable("k", None, names, integer=True), ranges):
        yield from without_rounding(inner, names, ranges)


def _rounded_argument(node: sp.Expr) -> sp.Expr:
    return node.args[0] / node.args[1] if isinstance(node, sp.Mod) else node.args[0]


def _by_unit_intervals(
    part: WeightedRegion, node: sp.Expr, k: sp.Symbol, ranges: Assumptions
) -> Iterator[WeightedRegion]:
    """The rounding of a continuous quantity is a new integer k, where the quantity is within a unit of k."""
    inside = _rounded_argument(node)
    if isinstance(node, sp.ceiling):
        values, near = {node: k}, [compare(inside, ">", k - 1), compare(inside, "<=", k)]
    else:
        values, near = {floor(inside): k}, [compare(inside, ">=", k), compare(inside, "<", k + 1)]
        remainders = part.expressions.atoms(sp.Mod)
        values |= {rest: rest.args[0] - rest.args[1] * k for rest in remainders if _rounded_argument(rest) == inside}
        values.setdefault(node, k)
    for inner in replace(part.at(values), variables=(k, *part.variables)).where(all_of(near), ranges):
        run = possible_integers(inner, k, ranges)
        if not run or len(run) > MOST_LISTED_ROUNDINGS:
            yield inner
            continue
        # A value on the edge of the run has probability zero, but a condition may still pick it.
        listed = (inner.at({k: sp.Integer(value)}) for value in range(run.start - 1, run.stop + 1))
        yield from (each for each in listed if not ranges.assuming(*each.region).empty)


def _by_residues(part: WeightedRegion, node: sp.Expr, k: sp.Symbol, ranges: Assumptions) -> Iterator[WeightedRegion]:
    """The rounding of a polynomial in an integer is a polynomial on each of its residue classes."""
    counter, *others = (variable for variable in part.variables if node.has(variable))
    polynomial = _rounded_argument(node).as_poly(counter, *others)
    period = polynomial.clear_denoms()[0] if polynomial is not None and polynomial.domain.is_QQ else None
    if period is None or period > MOST_LISTED_ROUNDINGS:
        raise Unsolved("continuous.boundary", relation=node, variable=counter)
    whole = sp.ceiling if isinstance(node, sp.ceiling) else sp.floor
    for residue in range(period):
        shifted = sp.expand(polynomial.as_expr().xreplace({counter: period * k + residue}))
        steady = shifted.xreplace({k: 0})
        rounded = shifted - steady + whole(steady)
        if isinstance(node, sp.Mod):
            rounded = sp.expand(node.args[1] * (shifted - rounded))
        inner = part.at({node: rounded}).at({counter: period * k + residue})
        yield replace(inner, variables=(k, *inner.variables))


def possible_integers(part: WeightedRegion, k: sp.Symbol, ranges: Assumptions) -> range | None:
    """Integers that hold all the values of `k` that have any weight on the part, if they are finitely many."""
    order = [*sorted((x for x in part.variables[::-1] if x != k), key=lambda x: bool(x.is_integer)), k]
    try:
        ends = [end for cell in region_cells(part.region, order, ranges) for end in cell.limits[-1][1:]]
    except Unsolved:
        return None
    if not all(end.is_Integer for end in ends):
        return None
    return range(min(ends), max(ends) + 1) if ends else range(0)
