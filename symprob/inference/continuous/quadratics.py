"""Two classical facts about normal variables: Cochran's theorem, and the probability of a wedge about the mean."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, product

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import function, quotient, relation, show, total
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.logic import compare, substituted
from symprob.exact.tidy import tidy
from symprob.families.half_line import ChiSquared
from symprob.inference.continuous.naming import stand_ins
from symprob.inference.continuous.normals import Block, block_of, plain
from symprob.inference.rules.structure import Reduction
from symprob.model.problem import Problem
from symprob.model.variables import draw, variables_in


def _polynomials(node: sp.Basic, block: Block) -> Iterator[tuple[sp.Expr, sp.Poly]]:
    """The greatest subexpressions that are of degree at most 2 in the block, and have no other variable."""
    mentioned = variables_in(node)
    if block.members.isdisjoint(mentioned):
        return
    if isinstance(node, sp.Expr) and block.members.issuperset(mentioned) and _degree(node) <= 2:
        yield node, sp.Poly(node, *block.variables)
    else:
        yield from (found for part in node.args for found in _polynomials(part, block))


def _degree(node: sp.Expr) -> float:
    if node.is_Symbol or not variables_in(node):
        return len(variables_in(node))
    if node.is_Add or node.is_Mul:
        return float((max if node.is_Add else sum)(map(_degree, node.args)))
    return _degree(node.base) * int(node.exp) if node.is_Pow and node.exp.is_Integer and node.exp > 0 else float("inf")


def _parts(polynomial: sp.Poly, block: Block) -> tuple[sp.Matrix, sp.Matrix]:
    """The matrix of the quadratic terms, and the gradient at the mean."""
    size = len(block.variables)
    matrix, slope = sp.zeros(size), sp.zeros(size, 1)
    for powers, coefficient in polynomial.terms():
        places = [place for place, power in enumerate(powers) for _ in range(power)]
        if len(places) == 2:
            matrix[places[0], places[1]] += coefficient / 2
            matrix[places[1], places[0]] += coefficient / 2
        elif places:
            slope[places[0]] = coefficient
    return matrix, (slope + 2 * matrix * block.means).applyfunc(plain)


def _vanishes(matrix: sp.Matrix) -> bool:
    return all(plain(entry) == 0 for entry in matrix)


def chi_squared(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """A sum of squares that is a multiple of a chi-squared variable, and is independent of the rest."""
    block = block_of(problem.variables(*targets))
    whole = sp.Tuple(problem.condition, *targets)
    if block is None or len(block.variables) < 2 or not any(power.exp == 2 for power in whole.atoms(sp.Pow)):
        return None
    found = {node: _parts(polynomial, block) for node, polynomial in _polynomials(whole, block)}
    for node, (matrix, slope) in found.items():
        shape = matrix * block.matrix
        trace = plain(shape.trace())
        if len(variables_in(node)) < 2 or not _vanishes(slope) or not problem.ranges.sign(trace):
            continue
        square = shape * shape
        scale = plain(square.trace() / trace)
        others = (part for other, parts in found.items() if other != node for part in parts)
        if _vanishes(square - scale * shape) and all(_vanishes(shape * part) for part in others):
            return _replaced(problem, targets, node, block.mean(node), scale, plain(trace / scale))
    return None


def _replaced(
    problem: Problem, targets: tuple[sp.Basic, ...], node: sp.Expr, least: sp.Expr, scale: sp.Expr, degrees: sp.Expr
) -> Reduction:
    standard = (node - least) / scale
    (variable,) = draw(ChiSquared.of(degrees), stand_ins(problem, targets, [standard], "VWQ"))
    values = {node: scale * variable + least}

    def working() -> Iterator[Step]:
        written = problem.show(node) if least == 0 else problem.show(node) - least
        line = relation(variable, "=", written if scale == 1 else written / scale, "~", variable.law)
        yield step("continuous.chi_squared", line, degrees=degrees)

    simpler = replace(problem, condition=substituted(problem.condition, values))
    return Reduction(simpler, tuple(substituted(target, values) for target in targets), working)


def wedge(problem: Problem, event: sp.Basic) -> Derived[sp.Expr] | None:
    """An event that only the signs of two or three centred normal variables decide."""
    block = block_of(variables := problem.variables(event))
    if block is None or problem.condition is not sp.true or not 2 <= len(variables) == len(block.variables):
        return None
    factors = {r: sp.Mul.make_args(r.lhs - r.rhs) for r in event.atoms(Relational)}
    random = {factor for parts in factors.values() for factor in parts if variables_in(factor)}
    forms = sorted({_base(factor) for factor in random}, key=sp.default_sort_key)
    if not 2 <= len(forms) <= 3 or not all(block.is_linear(form) and block.mean(form) == 0 for form in forms):
        return None
    spreads = [block.covariance(form, form) for form in forms]
    if not all(map(problem.ranges.sign, spreads)):
        return None
    pairs = list(combinations(range(len(forms)), 2))
    slants = [
        tidy(block.covariance(forms[i], forms[j]) / sp.sqrt(spreads[i] * spreads[j]), problem.ranges) for i, j in pairs
    ]
    orthants = []
    for signs in product((1, -1), repeat=len(forms)):
        at = dict(zip(forms, map(sp.Integer, signs), strict=True))
        signed = {f: at[_base(f)] ** (1 if f in at else f.exp) for f in random}
        decided = {r: compare(sp.Mul(*(signed.get(f, f) for f in fs)), r.rel_op, 0) for r, fs in factors.items()}
        if (holds := problem.ranges.holds(substituted(event, decided))) is None:
            return None
        orthants += [[signs[i] * signs[j] * slant for (i, j), slant in zip(pairs, slants, strict=True)]] * holds
    share, turn = sp.Rational(1, 2 ** len(forms)), 2 ** (len(forms) - 1) * sp.pi
    value = tidy(sp.Add(*(share + sp.Add(*map(sp.asin, row)) / turn for row in orthants)), problem.ranges)

    def working() -> Iterator[Step]:
        heads = (problem.head("Corr", forms[i], forms[j]) for i, j in pairs)
        yield step("continuous.centred", *(chain(head, slant) for head, slant in zip(heads, slants, strict=True)))
        sums = (show(share) + quotient(total(function("asin", slant) for slant in row), turn) for row in orthants)
        yield step("continuous.wedge", chain(problem.head("P", event), total(sums), value))

    return Derived(value, working)


def _base(factor: sp.Expr) -> sp.Expr:
    return factor.base if factor.is_Pow and factor.exp.is_Integer else factor
