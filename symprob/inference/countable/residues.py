"""Remainders, floors and signs (-1)^k of an index, removed by taking its residue classes one at a time."""

from dataclasses import replace

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import is_negative
from symprob.exact.logic import all_of, compare, conjuncts, negation, substituted
from symprob.exact.series.factorials import gamma_arguments
from symprob.inference.countable.lattice_cells import LatticeCell
from symprob.thresholds.sums_and_integrals import LONGEST_PERIOD


def _is_alternating(node: sp.Basic) -> bool:
    return bool(node.is_Pow and node.base.is_number and is_negative(node.base) and node.exp.is_integer)


def periodic_part(cell: LatticeCell, k: sp.Symbol) -> sp.Expr | None:
    """An innermost remainder or floor of k. Alternating signs count only outside the weight, which can be summed."""
    for part in (cell.condition, cell.key, cell.weight):
        for node in sp.postorder_traversal(part):
            periodic = isinstance(node, sp.Mod | sp.floor | sp.ceiling) or (
                part is not cell.weight and _is_alternating(node)
            )
            periodic = periodic or (isinstance(node, sp.sin | sp.cos) and node.args[0].diff(k).has(sp.pi))
            if periodic and node.has(k):
                return node
    return None


def _phase(node: sp.Expr) -> sp.Expr:
    """The expression that the node depends on periodically, with period 1."""
    if isinstance(node, sp.sin | sp.cos):
        return sp.expand(node.args[0] / (2 * sp.pi))
    if node.is_Pow:
        return node.exp / 2
    return node.args[0] / node.args[1] if isinstance(node, sp.Mod) else node.args[0]


def split_by_residues(cell: LatticeCell, k: sp.Symbol, node: sp.Expr, ranges: Assumptions) -> list[LatticeCell]:
    """The cell as one for each residue class of k, on which the node is simple."""
    if filtered := _by_parity_factor(cell, k, node):
        return filtered
    within = ranges.assuming(cell.condition)
    if isinstance(node, sp.Mod) and not node.args[0].has(*cell.indices):
        return _where_modulus_exceeds(cell, node, within)
    phase = _phase(node)
    polynomial = phase.as_poly(k)
    coefficients = [] if polynomial is None else [c.as_content_primitive() for c in polynomial.all_coeffs()[:-1]]
    period = sp.ilcm(1, 1, *(number.q for number, _ in coefficients))
    if not coefficients or not all(rest.is_integer for _, rest in coefficients) or period > LONGEST_PERIOD:
        return _by_division(cell, k, node, within)
    j = cell.new_index("j") if period > 1 else k
    found = []
    for residue in map(sp.Integer, range(period)):
        value = period * j + residue
        turns = sp.expand(phase.xreplace({k: value}) - phase.xreplace({k: residue}))
        simple = substituted(node, {k: residue})
        if node.is_Pow:
            simple *= (-node.base) ** (2 * turns)
        elif isinstance(node, sp.floor | sp.ceiling):
            simple += turns
        placed = cell.at({node: simple, k: value})
        placed = replace(placed, indices=tuple(j if index == k else index for index in cell.indices))
        found.append(placed.with_remark("countable.residue", modulus=period, j=j) if period > 1 else placed)
    return found


def _where_modulus_exceeds(cell: LatticeCell, node: sp.Mod, within: Assumptions) -> list[LatticeCell]:
    """The cell split where the modulus exceeds the constant that it divides, which is then the remainder."""
    exceeds = compare(node.args[1], ">", node.args[0])
    if within.holds(exceeds) is False or -1 in within.signs(node.args[0]):
        raise Unsolved("countable.condition", condition=node)
    return [cell.at({node: node.args[0]}).where(exceeds), cell.where(negation(exceeds))]


def _by_division(cell: LatticeCell, k: sp.Symbol, node: sp.Expr, within: Assumptions) -> list[LatticeCell]:
    """The cell with a quotient and a remainder as indices in place of k, for a modulus that is not a small number."""
    modulus = k / _phase(node)
    # A modulus that is an index brings floors of its own into the limits, and those must not be divided again.
    varying = modulus.has(*cell.indices)
    kinds = sp.Mod if varying else sp.Mod | sp.floor
    if not isinstance(node, kinds) or modulus.has(k) or not modulus.is_integer or within.sign(modulus) != 1:
        raise Unsolved("countable.condition", condition=node)
    j, r = cell.new_index("j"), cell.new_index("r")
    placed = cell.at({node: r * node.args[0] / k if isinstance(node, sp.Mod) else j, k: modulus * j + r})
    placed = replace(placed, indices=(r, j, *placed.indices) if varying else (*placed.indices, r, j))
    placed = placed.where(compare(r, ">=", 0), compare(r, "<", modulus))
    placed = placed.with_remark("countable.residue", modulus=modulus, j=j)
    if not within.holds(compare(k, ">=", 0)):
        return [placed]
    return [placed.at({j: sp.S.Zero}), placed.where(j >= 1)] if varying else [placed.where(j >= 0)]


def _by_parity_factor(cell: LatticeCell, k: sp.Symbol, node: sp.Expr) -> list[LatticeCell] | None:
    """A condition on parity as a factor (1 ± (-1)^k) / 2, which keeps factorials of k whole."""
    factorials = any(gamma_arguments(call) and call.has(k) for call in cell.weight.atoms(sp.Function))
    if not (factorials and isinstance(node, sp.Mod) and node.args[1] == 2 and node.args[0].is_integer):
        return None
    if cell.key.has(node):
        parities = map(sp.Integer, range(2))
        return [replace(cell, key=substituted(cell.key, {node: r})).where(compare(node, "==", r)) for r in parities]
    tests, others = sp.sift(conjuncts(cell.condition), lambda part: part.has(node), binary=True)
    even, odd = (substituted(all_of(tests), {node: sp.Integer(parity)}) for parity in (0, 1))
    if not {even, odd} <= {sp.true, sp.false} or not node.args[0].diff(k).is_Integer:
        return None
    sign = sp.S.NegativeOne ** node.args[0]
    if_even = (1 + sign) / 2 * substituted(cell.weight, {node: sp.S.Zero}) if even else 0
    if_odd = (1 - sign) / 2 * substituted(cell.weight, {node: sp.S.One}) if odd else 0
    filtered = replace(cell, condition=all_of(others), weight=sp.Add(if_even, if_odd))
    return [filtered.with_remark("countable.parity", quantity=node.args[0], even=(1 + sign) / 2, odd=(1 - sign) / 2)]
