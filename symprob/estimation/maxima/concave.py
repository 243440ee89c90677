"""The maximum of a smooth concave function of several unknowns: Newton's method finds it, and balls certify it."""

from collections.abc import Iterator, Mapping, Sequence

import sympy as sp
from flint import arb

from symprob.derivation.formula import listed, relation
from symprob.derivation.steps import Step, step
from symprob.estimation.maxima.concavity import concave_coordinates, is_concave_in_logarithms, is_hyperbolic_concave
from symprob.estimation.maxima.objective import Maximum, Objective, Peak, no_maximum
from symprob.estimation.maxima.one_variable_steps import slope_terms
from symprob.exact.assumptions import Assumptions
from symprob.exact.balls import ball, ball_centre
from symprob.exact.cases import declared_signs
from symprob.exact.constants import number_sign
from symprob.exact.derivative import derivative
from symprob.exact.factors import factored_fraction
from symprob.exact.logic import INEQUALITIES, Choice, strictly, substituted
from symprob.exact.precision import working_precision
from symprob.exact.roots import monotone_root
from symprob.exact.roots.end_limits import limit_at
from symprob.exact.roots.implicit_root import implicit_roots
from symprob.exact.roots.isolation import simple_value
from symprob.exact.roots.newton import NewtonSystem
from symprob.thresholds.estimation import NEWTON_BITS, NEWTON_HALVINGS, NEWTON_STEPS


def concave_maximum(objective: Objective) -> Maximum | None:
    """The maximum, if concavity is proved and the stationary point is in the domain or the function rises for ever."""
    unknowns, log = objective.unknowns, objective.log
    if not objective.is_numeric or log.has(sp.Abs, Choice, sp.Piecewise) or any(x.is_integer for x in unknowns):
        return None
    if not all(isinstance(condition, INEQUALITIES) for condition in objective.domain):
        return None
    linear = [c for c in objective.domain if all(derivative(c.lhs - c.rhs, x).is_number for x in unknowns)]
    bounds = Assumptions(tuple(map(strictly, linear)))
    if bounds.empty or (proof := _concavity_proof(objective, bounds)) is None:
        return None
    change, reason = proof
    with working_precision(NEWTON_BITS):
        point, heading = _newton_ascent(log.xreplace(change), unknowns, bounds)
        start = [ball(change[x], dict(zip(unknowns, point, strict=True))).mid() for x in unknowns]
        system = NewtonSystem(tuple(derivative(log, x) for x in unknowns), unknowns)
        roots = _certified_solution(system, start)
    everywhere = not declared_signs(*unknowns) and all(map(Assumptions().holds, objective.domain))
    if roots is not None:
        values = dict(zip(unknowns, roots, strict=True))
        if all(substituted(condition, values) is sp.true for condition in objective.domain):
            return Maximum((Peak(values),), lambda: log.xreplace(values), lambda: _steps(objective, reason, values))
    elif everywhere and _rises_forever(log, unknowns, direction := _rational_direction(heading)):
        words = {"unknowns": sp.Tuple(*unknowns), "direction": sp.Tuple(*direction)}
        return no_maximum(sp.nan, "maximum.ray", function=objective.notation.function, **words)
    return None


def _concavity_proof(objective: Objective, bounds: Assumptions) -> tuple[Mapping[sp.Symbol, sp.Expr], Step] | None:
    """Coordinates to climb in, and the reason that a stationary point is the global maximum."""
    unknowns, function = objective.unknowns, objective.notation.head
    same = {x: x for x in unknowns}
    if (change := concave_coordinates(objective.log, unknowns, bounds)) == same:
        return same, step("maximum.concave", function=function)
    if change is not None:
        scale = next(x for x, image in change.items() if image.is_Pow)
        unit = scale ** (-1 / change[scale].exp)
        coordinates = listed((1 if x == scale else x) / unit for x in change)
        return change, step("maximum.concave_in", function=function, coordinates=coordinates)
    if all(bounds.sign(x) == 1 for x in unknowns) and is_concave_in_logarithms(objective.log, unknowns):
        return same, step("maximum.concave_in", function=function, coordinates=listed(map(sp.log, unknowns)))
    pair = sorted(unknowns, key=lambda x: bounds.sign(x) == 1)
    if len(pair) == 2 and bounds.sign(pair[1]) == 1 and is_hyperbolic_concave(objective.log, *pair):
        return same, step("maximum.hyperbolic", function=function, coordinates=listed(pair, "()"))
    return None


def _newton_ascent(log: sp.Expr, unknowns: tuple[sp.Symbol, ...], bounds: Assumptions) -> tuple[list[arb], list[arb]]:
    """Where damped Newton steps lead, and the last of them. Nothing is trusted that is not certified afterwards."""
    system = NewtonSystem(tuple(derivative(log, x) for x in unknowns), unknowns)
    moving = sp.Add(*(term for term in sp.Add.make_args(log) if term.has(*unknowns)))

    def height(place: Sequence[arb]) -> arb:
        return ball(moving, dict(zip(unknowns, place, strict=True)))

    starts = [[arb(size if bounds.sign(x) == 1 else 0) for x in unknowns] for size in (1, 2**-10, 2**-30)]
    starts += [[ball(point[x]).mid() for x in unknowns] for point in bounds.points(unknowns, 1)]
    point = max(starts, key=lambda place: float(value.mid()) if (value := height(place)).is_finite() else -float("inf"))
    heading = point
    for _ in range(NEWTON_STEPS):
        change, level = system.newton_step(point), height(point)
        gradient = [ball(slope, dict(zip(unknowns, point, strict=True))) for slope in system.equations]
        # Where the function is not concave, Newton's step may lead downhill.
        if not sum(slope * shift for slope, shift in zip(gradient, change, strict=True)) > 0:
            change = [slope * abs(value).max(arb(1)) ** 2 for slope, value in zip(gradient, point, strict=True)]
        moves = list(zip(point, change, strict=True))
        trials = ([(value + shift / 2**k).mid() for value, shift in moves] for k in range(NEWTON_HALVINGS))
        if (trial := next((trial for trial in trials if height(trial) > level), None)) is None:
            break
        point, heading = trial, change
        if all(abs(shift) < 2**-40 * abs(value).max(arb(2**-20)) for value, shift in zip(point, change, strict=True)):
            break
    return point, heading


def _certified_solution(system: NewtonSystem, start: Sequence[arb]) -> list[sp.Expr] | None:
    """The solution near a point: simple values where it has them, and for the rest a root in a short decimal box."""
    if (tight := system.solution(start)) is None:
        return None
    balls = dict(zip(system.variables, tight, strict=True))
    simple = {x: value for x, side in balls.items() if (value := simple_value(side)) is not None}
    equations = {x: equation.xreplace(simple) for x, equation in zip(system.variables, system.equations, strict=True)}
    rest = tuple(x for x in system.variables if x not in simple)
    if simple and all(_vanishes(equations[x]) for x in simple):
        left = tuple(equations[x] for x in rest)
        others = _certified_solution(NewtonSystem(left, rest), [balls[x] for x in rest]) if rest else []
        if others is not None:
            values = simple | dict(zip(rest, others, strict=True))
            return [values[x] for x in system.variables]
    for digits in range(2, 40):
        box = []
        for side in tight:
            size = abs(side).max(arb(2**-20)).log_base(10).mid().floor().unique_fmpz()
            unit = sp.Integer(10) ** (int(size) - digits)
            centre = unit * round(ball_centre(side) / ball_centre(ball(unit)))
            box.append(sp.Interval.open(centre - unit, centre + unit))
        if system.holds_one([ball(side.start).union(ball(side.end)) for side in box]):
            if len(box) == 1:
                return [monotone_root(system.equations[0], system.variables[0], box[0])]
            return list(implicit_roots(system.equations, system.variables, box))
    return None


def _vanishes(expression: sp.Expr) -> bool:
    return number_sign(expression) == 0 if expression.is_number else bool(factored_fraction(expression) == 0)


def _rational_direction(heading: Sequence[arb]) -> list[sp.Rational]:
    largest = max(abs(ball_centre(part)) for part in heading) or 1
    return [sp.Rational((ball_centre(part) / largest).limit_denominator(10_000)) for part in heading]


def _rises_forever(log: sp.Expr, unknowns: Sequence[sp.Symbol], direction: Sequence[sp.Rational]) -> bool:
    """Whether a concave function increases along every line in a direction, as it does if it does along one."""
    t = sp.Dummy(positive=True)
    along = log.xreplace({x: t * step for x, step in zip(unknowns, direction, strict=True)})
    slopes = [derivative(term, t) for term in sp.Add.make_args(along)]
    if number_sign(sp.Add(*slopes).xreplace({t: sp.S.Zero})) != 1:
        return False
    return Assumptions().sign(sp.Add(*(limit_at(slope, t, sp.oo, -1, Assumptions()) for slope in slopes))) in (0, 1)


def _steps(objective: Objective, reason: Step, values: Mapping[sp.Symbol, sp.Expr]) -> Iterator[Step]:
    notation = objective.notation
    sides = [(notation.slope(x), slope_terms(objective.terms, x, notation)) for x in objective.unknowns]
    yield step("maximum.equations", *(relation(slope, "=", terms, "=", 0) for slope, terms in sides))
    yield reason
    yield step("maximum.certified", notation.estimates(values))
