"""Means by integration. Unless it plainly converges absolutely, the positive and negative parts are taken apart."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import sympy as sp

from symprob.derivation.formula import CaseList, Formula, Operator, product, relation, show, total
from symprob.derivation.steps import Derived, Step, step
from symprob.errors import Undefined, Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import resolve_branches
from symprob.exact.constants import is_infinite, is_positive
from symprob.exact.integrals import Integration
from symprob.exact.integrals.textbook import by_antiderivative
from symprob.exact.logic import Choice, Ranked, all_of, compare, substituted
from symprob.exact.regions.decomposition import region_cells
from symprob.exact.regions.piecewise_sums import PieceOfSum, PiecewiseSum, piecewise_sum
from symprob.families.distribution import Distribution, Family, components_of
from symprob.inference.continuous.conditional_integrals import LawIntegral, conditional_integral
from symprob.inference.continuous.given_value_steps import general_value_shortcuts, steps_by_conditional_density
from symprob.inference.continuous.joint.fresh_names import by_names
from symprob.inference.continuous.joint.joint_law import JointLaw, joint_law_of
from symprob.inference.continuous.joint.weighted_region import WeightedRegion
from symprob.inference.continuous.joint_law_steps import (
    conditional_integral_steps,
    joint_density_head,
    joint_law_steps,
    written_condition_weight,
)
from symprob.inference.integral_steps import written_integrand, written_iterated
from symprob.model.law_questions import ProbabilityOf
from symprob.model.moment_questions import MeanOf
from symprob.model.problem import Problem
from symprob.thresholds.sums_and_integrals import MOST_WORKED

_BOUNDED = (sp.sin, sp.cos, sp.atan, sp.erf, sp.asin, sp.acos)


def mean_by_integral(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr]:
    """The integral of the quantity against the joint density. It needs a joint law, or raises `Unsolved`."""
    converges = _is_polynomial_bounded(quantity) and all(map(_has_all_moments, problem.variables(quantity)))

    def integrand(whole: WeightedRegion, ranges: Assumptions, _: int) -> Iterator[WeightedRegion]:
        for part in whole.without_branches(ranges):
            (value,) = part.values
            if value != 0:
                signed = [part] if converges and not part.solved else _split_by_sign(part, value, ranges)
                yield from (replace(inner, weight=_integrand(value, part.weight)) for inner in signed)

    found, shown = conditional_integral(problem, [quantity], integrand), problem.show(quantity)
    if found.value is sp.nan:
        raise _no_mean(problem, quantity, found.integral.law)

    def working() -> Iterator[Step | Derived[sp.Expr]]:
        if steps := steps_by_conditional_density(problem, quantity, problem.head("E", quantity), found.value):
            yield from steps
            return
        law, head = found.integral.law, problem.head("E", quantity)
        if problem.condition is not sp.true:
            words = {"quantity": shown, "weight": written_condition_weight(problem, min(found.evidence))}
            is_event = found.evidence.keys() == {0} and not problem.samples
            if is_event:
                # The probability of the condition is a question of its own, which may have been answered.
                yield problem.unconditioned.solve(ProbabilityOf(problem.condition))
            rest = replace(found, evidence={}) if is_event else found
            yield from conditional_integral_steps(rest, problem, head, "continuous.conditional_mean", **words)
        elif law.has_density:
            rule = "continuous.mean_of_function" if quantity.args else "continuous.mean"
            rule = "continuous.joint_mean" if len(law.letters) > 1 else rule
            general, factors = (
                _general_formula(problem, quantity, found.integral),
                partial(_with_factors_apart, found.integral),
            )
            yield from joint_law_steps(law, problem)
            yield from _branch_steps(substituted(quantity, law.letters), problem.ranges)
            yield from conditional_integral_steps(found, problem, head, rule, *general, opening=factors)
        else:
            atoms = partial(_with_atoms_written, found.integral)
            yield from conditional_integral_steps(
                found, problem, head, "continuous.mixed_mean", opening=atoms, quantity=shown
            )
        if found.value.has(sp.oo, -sp.oo) and found.value.is_Atom:
            yield step("continuous.diverges", quantity=shown)

    return Derived(found.value, working, partial(general_value_shortcuts, problem, MeanOf(quantity), found.value))


def _integrand(value: sp.Expr, density: sp.Expr) -> sp.Expr:
    """Their product with one power of each variable, as nyⁿ for y times nyⁿ⁻¹."""
    factors = sp.Mul.make_args(value * density)
    powers, others = sp.sift(factors, lambda factor: factor.as_base_exp()[0].is_Dummy, binary=True)
    return sp.Mul(*others) * sp.powsimp(sp.Mul(*powers), combine="exp")


def _branch_steps(quantity: sp.Expr, ranges: Assumptions) -> Iterator[Step]:
    """What a single modulus, maximum or minimum of two variables comes to on each side of their boundary."""
    nodes = quantity.atoms(sp.Abs, Ranked)
    if len(nodes) == 1 and not quantity.has(Choice):
        (node,) = map(by_names, nodes)
        cases = [(show(value), show(all_of(case))) for case, value in resolve_branches(node, ranges)]
        if len(cases) == len(node.free_symbols) == len(quantity.atoms(sp.Dummy)) == 2 and not node.atoms(sp.Pow):
            yield step("continuous.branches", relation(node, "=", CaseList(tuple(cases))))


def _general_formula(problem: Problem, quantity: sp.Expr, found: LawIntegral) -> list[Formula]:
    """The integral of the quantity times f, unless it is a multiple one that the next line shows just as well."""
    law, (piece, *others) = found.law, found.total.pieces
    is_changed = len(piece.terms) > 1 or any(term.changes for term in piece.terms)
    if not others and (quantity.has(Choice) or (len(law.letters) > 1 and not is_changed)):
        return []
    body = product([substituted(quantity, law.letters), joint_density_head(law, problem)])
    return [written_iterated(body, [(x, -sp.oo, sp.oo) for x in reversed(law.letters.values())])]


def _with_factors_apart(found: LawIntegral, piece: PieceOfSum) -> list[Formula]:
    """The integrals with the quantity and the density side by side, unless the product shows both as it is."""
    parts = (part for whole in found.parts_before_condition for part in whole.without_branches(found.ranges))
    factors = {_integrand(part.values[0], part.weight): (part.values[0], part.weight) for part in parts}
    bodies = [term.stages[0].body for term in piece.terms if len(term.limits) == len(term.stages) > 0]
    if len(bodies) != len(piece.terms) or not all(body in factors for body in bodies):
        return []
    values = [factors[body][0] if factors[body][0].is_number else factors[body][0].as_coeff_Mul()[1] for body in bodies]
    if all(
        {*sp.Mul.make_args(value)} <= {1, *sp.Mul.make_args(body)} for value, body in zip(values, bodies, strict=True)
    ):
        return []
    apart = (product(map(written_integrand, factors[body])) for body in bodies)
    return [total(written_iterated(body, term.limits) for body, term in zip(apart, piece.terms, strict=True))]


def _with_atoms_written(found: LawIntegral, piece: PieceOfSum) -> list[Formula]:
    """Each single value times its probability, and then the integrals; for one variable with a few atoms."""
    atoms = [part for part in found.parts_before_condition if not part.variables]
    if len(found.law.letters) > 1 or not 0 < len(atoms) <= MOST_WORKED or any(part.region for part in atoms):
        return []
    integrals = [written_iterated(term.stages[0].body, term.limits) for term in piece.terms if term.stages]
    return [total([*(product([part.values[0], part.weight]) for part in atoms), *integrals])]


def _no_mean(problem: Problem, quantity: sp.Expr, law: JointLaw) -> Undefined:
    """Why there is no mean; for one variable, with the integrals over which the quantity is positive and negative."""
    shown, ranges = problem.show(quantity), problem.ranges
    if len(law.letters) == 1 and not (problem.has_evidence or law.rounded or law.periods):
        with suppress(Unsolved):
            parts = [part for whole in joint_law_of(problem, quantity).parts for part in whole.without_branches(ranges)]
            above, below = (_signed_integral(parts, sign, ranges) for sign in "><")
            terms = [term for side in (above, below) for piece in side.pieces for term in piece.terms]
            if (above.value, below.value) == (sp.oo, -sp.oo) and all(term.stages for term in terms):
                return Undefined(
                    "continuous.divergent_mean", quantity=shown, above=_as_equation(above), below=_as_equation(below)
                )
    return Undefined("continuous.no_mean", quantity=shown)


def _signed_integral(parts: list[WeightedRegion], sign: str, ranges: Assumptions) -> PiecewiseSum:
    """The integral of the value against the density, where the value has one sign."""
    signed = (inner for part in parts for inner in part.where(compare(part.values[0], sign, 0), ranges))
    terms = [term for part in signed for term in replace(part, weight=part.values[0] * part.weight).integral(ranges)]
    return piecewise_sum(terms, ranges)


def _as_equation(found: PiecewiseSum) -> Formula:
    """An integral, its antiderivative and its value, on one line."""
    terms = [term for piece in found.pieces for term in piece.terms]
    stated = total(written_iterated(term.stages[0].body, term.limits) for term in terms)
    stage = terms[0].stages[0]
    if len(terms) == 1 and isinstance(stage.found, Integration):
        worked = by_antiderivative(stage.found)
        if worked is not None and worked.form is not None:
            evaluated = Operator("evaluated", show(stage.outer * worked.form), *map(show, terms[0].limits[0]))
            return relation(stated, "=", evaluated, "=", found.value)
    return relation(stated, "=", found.value)


def _is_polynomial_bounded(value: sp.Basic) -> bool:
    """Whether it plainly grows no faster than a polynomial in its variables, and has no pole."""
    if value.is_Atom or value.is_number or isinstance(value, _BOUNDED) or not isinstance(value, sp.Expr):
        return True
    if value.is_Pow:
        return bool(value.exp.is_number and is_positive(value.exp)) and _is_polynomial_bounded(value.base)
    slow = not value.is_Function or isinstance(value, sp.Abs | sp.floor | sp.ceiling | sp.Mod)
    parts = (inner for part in value.args for inner in components_of(part))
    return slow and all(map(_is_polynomial_bounded, parts))


def _has_all_moments(variable: sp.Symbol) -> bool:
    """Whether the law is bounded, or its generating function is finite on both sides of zero."""
    law = variable.law
    if variable.parents or len(variable.siblings) > 1 or not isinstance(law, Family):
        return False
    return all(not is_infinite(end) for end in law.bounds()) or type(law).mgf is not Distribution.mgf


def _split_by_sign(part: WeightedRegion, value: sp.Expr, ranges: Assumptions) -> list[WeightedRegion]:
    """The part, cut where the value changes sign unless that cannot hide a divergence."""
    # In one variable a divergence shows at the ends and the poles, without the cut.
    if len(part.variables) < 2:
        return [part]
    varying = value.as_independent(*part.variables, as_Add=False)[1]
    if not {1, -1} <= ranges.assuming(*part.region).signs(varying):
        return [part]
    if _is_polynomial_bounded(varying) and _has_finite_limits(part, ranges):
        return [part]
    return [part.narrowed(compare(varying, sign, 0)) for sign in "><"]


def _has_finite_limits(part: WeightedRegion, ranges: Assumptions) -> bool:
    """Whether every limit of the region is finite, and grows no faster than a polynomial in the outer variables."""
    try:
        found = list(region_cells(part.region, part.variables[::-1], ranges))
    except Unsolved:
        return False
    ends = [end for cell in found for run in cell.limits for end in run[1:]]
    return all(not is_infinite(end) and (not end.has(*part.variables) or _is_polynomial_bounded(end)) for end in ends)
