"""A point at a random distance in a uniformly random direction, in polar and Cartesian coordinates."""

from collections.abc import Iterator

import sympy as sp
from sympy.simplify.fu import TR8

from symprob.derivation.formula import Name, applied, function, listed, relation, show
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.branches import resolve_branches
from symprob.exact.integrals.kernel import coefficients
from symprob.exact.logic import compare
from symprob.families.bounded import Uniform
from symprob.families.by_formula import Density
from symprob.families.half_line import Rayleigh
from symprob.families.whole_line import Normal
from symprob.inference.continuous.joint.fresh_names import names_for_parts, value_symbols, written_definition
from symprob.inference.continuous.transformed_densities import density_if_it_exists
from symprob.inference.rules.family_sums import unused_letter
from symprob.inference.rules.model_structure import underlying_draws
from symprob.inference.rules.reductions import Reduction, by_substitution, fixed_steps, substitute_if_isolated
from symprob.model.problem import Problem
from symprob.model.variables import draw, variables_in


def _is_uniform_direction(angle: sp.Expr) -> bool:
    """Whether the angle is uniform over whole turns."""
    variable, *others = variables_in(angle)
    if others or variable.parents or not isinstance(law := variable.law, Uniform):
        return False
    line = coefficients(angle, variable, 1)
    return bool(line and line[1] != 0 and (line[1] * (law.b - law.a) / (2 * sp.pi)).is_Integer)


def drop_phase(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """sin(T + c) and cos(T + c) lose the constant. The angle must be uniform over whole turns, and occur only so."""
    for wave in problem.replaceable(targets, sp.sin, sp.cos):
        (angle,) = wave.args
        shift, turning = angle.as_independent(*variables_in(angle), as_Add=True)
        if shift != 0 and variables_in(angle) and _is_uniform_direction(angle):
            plain = {kind(angle): kind(turning) for kind in (sp.sin, sp.cos)}
            if substitute_if_isolated(problem, targets, {old: sp.Dummy() for old in plain}, angle):
                reason = step("continuous.unshifted", angle=angle, turning=turning)
                return by_substitution(problem, targets, plain, fixed_steps(reason))
    return None


def normal_pair_to_polar(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """Two centred normal variables of one law are R cos T and R sin T, if a form in them is divided by their length."""
    variables = problem.variables(*targets)
    if len(variables) != 2 or problem.has_evidence or any(v.parents for v in variables):
        return None
    x, y = variables
    divisor = 1 / sp.sqrt(x**2 + y**2)
    if not isinstance(law := x.law, Normal) or law != y.law or law.mu != 0 or not sp.Tuple(*targets).has(divisor):
        return None
    (radius,) = draw(Rayleigh.of(law.sigma), [(unused_letter(problem, targets, "RSL"), None)])
    (angle,) = draw(Uniform.of(sp.S.Zero, 2 * sp.pi), [(unused_letter(problem, targets, "TAW"), None)])
    values = {x: radius * sp.cos(angle), y: radius * sp.sin(angle)}
    forms = {}
    for term in (term for term in problem.replaceable(targets, sp.Mul) if divisor in term.args):
        # Products of waves become single waves at multiples of the angle.
        forms[term] = sp.expand(TR8(sp.expand((term / divisor).xreplace(values) / radius)))
    restated = substitute_if_isolated(problem, targets, forms, x, y)
    if restated is None or not all(form.is_Mul and form.has(2 * angle) for form in forms.values()):
        return None
    point = listed(relation(old, "=", new) for old, new in values.items())
    laws = listed(relation(new, "~", new.law) for new in (radius, angle))
    lines = (chain(problem.show(old), new) for old, new in forms.items())
    return Reduction(*restated, fixed_steps(step("continuous.normal_polar", *lines, point=point, laws=laws)))


def polar_to_cartesian(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """R cos T and R sin T become a pair with a joint density.

    It needs R ≥ 0 with a density, and T uniform over whole turns and independent of R; they must occur only so.
    """
    for term in problem.replaceable(targets, sp.Mul):
        random = [factor for factor in term.args if variables_in(factor)]
        wave = next((f for f in random if isinstance(f, sp.sin | sp.cos) and _is_uniform_direction(f.args[0])), None)
        if wave is not None and len(random) > 1:
            radius = sp.Mul(*(factor for factor in random if factor is not wave))
            if underlying_draws(radius).isdisjoint(underlying_draws(wave)):
                return _replace_polar_pair(problem, targets, radius, wave.args[0])
    return None


def _replace_polar_pair(
    problem: Problem, targets: tuple[sp.Basic, ...], radius: sp.Expr, angle: sp.Expr
) -> Reduction | None:
    waves, marks = (sp.cos(angle), sp.sin(angle)), (sp.Dummy(real=True), sp.Dummy(real=True))
    restated = substitute_if_isolated(
        problem, targets, {w: m / radius for w, m in zip(waves, marks, strict=True)}, radius, angle
    )
    if restated is None:
        return None
    (r,) = value_symbols(problem, [radius], "r")
    if (density := density_if_it_exists(problem.unconditioned, [radius], [r])) is None:
        return None
    if any(height != 0 for _, height in resolve_branches(density.value, problem.ranges.assuming(compare(r, "<", 0)))):
        return None
    parts = [radius * wave for wave in waves]
    places = names_for_parts(problem, targets, parts)
    x, y = (sp.Dummy(f"{stem.lower()}{index or ''}", real=True) for stem, index in places)
    distance = sp.sqrt(x**2 + y**2)
    height = problem.ranges.assuming(compare(r, ">", 0)).refined(density.value)
    formula = height.xreplace({r: distance}) / (2 * sp.pi * distance)
    new = draw(Density((x, y), formula), places)

    def working() -> Iterator[Step | Derived[object]]:
        yield density
        root = function("sqrt", x**2 + y**2)
        general = applied(Name("f", problem.show(radius)), root) / (show(2) * sp.pi * root)
        first, second = (written_definition(problem, variable, part) for variable, part in zip(new, parts, strict=True))
        line = chain(applied(Name("f", listed(new)), x, y), general, formula)
        yield step("continuous.cartesian", line, first=first, second=second)

    return by_substitution(*restated, dict(zip(marks, new, strict=True)), working)
