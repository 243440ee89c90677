"""Score and likelihood-ratio intervals: the values of a parameter that those tests retain.

Any other parameters are estimated at each value, which needs a formula for them.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy as sp

from symprob.derivation.book_numbers import book_number
from symprob.derivation.formula import Name, applied, relation, show
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import Undefined, Unsolved
from symprob.exact.constants import is_number, order
from symprob.exact.derivative import derivative
from symprob.exact.factors import factored_fraction
from symprob.exact.logic import strictly, substituted
from symprob.exact.roots import sign_chart
from symprob.exact.roots.isolation import monotone_roots
from symprob.statistics.large_sample import ELL, INFORMATION, Point, RegularModel, values_of
from symprob.statistics.monotone import range_of
from symprob.statistics.null_laws import STANDARD_NORMAL, upper_point
from symprob.statistics.pivots import LIMIT_NAMES, Limits
from symprob.statistics.tests import Method
from symprob.statistics.worked import Worked, constant, named


@dataclass(frozen=True)
class _Profile:
    """The parameters at which the likelihood is greatest, as functions of the value `x` of one of them."""

    model: RegularModel
    parameter: sp.Expr
    method: Method

    @cached_property
    def ends(self) -> tuple[sp.Expr, sp.Expr]:
        return range_of(self.parameter, self.model.unknowns, self.model.study.ranges)

    @cached_property
    def x(self) -> sp.Symbol:
        if self.model.unknowns == (self.parameter,):
            return self.parameter
        name = self.parameter.name if self.parameter.is_Symbol else "psi"
        return sp.Dummy(name, positive=True) if self.ends[0] == 0 else sp.Dummy(name, real=True)

    @cached_property
    def point(self) -> Derived[Point]:
        model, x, ranges = self.model, self.x, self.model.study.ranges
        if x == self.parameter:
            return Derived({x: constant(x)})
        failure = Unsolved("statistics.nuisance", method=self.method.words)
        try:
            point = model.restricted_estimate([self.parameter - x]).value
        except (Undefined, Unsolved):
            raise failure from None
        values, inside = values_of(point), ranges.without(*model.unknowns).inside(x, *self.ends)
        conditions = (substituted(strictly(condition), values) for condition in ranges.about(*model.unknowns))
        if sp.Tuple(*values.values()).has(sp.Piecewise, sp.Min, sp.Max) or not all(map(inside.holds, conditions)):
            raise failure
        lines = [relation(y, "=", value) for y, value in values.items() if value != x]
        if self.parameter.is_Symbol:
            return Derived(point, lambda: [step("statistics.profile", *lines, parameter=x)])
        return Derived(point, lambda: [step("statistics.named_profile", *lines, target=self.parameter, parameter=x)])

    def at_point(self, function: Any) -> Any:
        return function.xreplace(values_of(self.point.value))

    @cached_property
    def centre(self) -> sp.Expr:
        return self.parameter.xreplace(values_of(self.model.estimate.value))

    def require_no_zeros(self, function: sp.Expr, allowed: int = 0) -> None:
        """Make sure that what is retained is one interval, by a function whose zeros would be turning points."""
        if function.free_symbols - {self.x} or sp.Tuple(*self.ends).free_symbols:
            raise Unsolved("statistics.needs_numbers")
        chart = sign_chart(function, self.x, *self.ends, self.model.study.ranges)
        if chart.poles or len(chart.points) > allowed:
            raise Unsolved("statistics.not_an_interval", method=self.method.words)

    def limits(
        self, gaps: dict[str, sp.Expr], argument: Callable[[], Iterator[Step | Derived[Any]]]
    ) -> Derived[Limits]:
        """On each side, the zero of a function that is monotone there, or else the end of the range."""
        if not is_number(self.centre):
            raise Unsolved("statistics.needs_numbers")
        ends, roots = dict(zip("><", self.ends, strict=True)), dict[str, sp.Expr]()
        for side, gap in gaps.items():
            low, high = (ends[side], self.centre) if side == ">" else (self.centre, ends[side])
            if order(low, high) < 0 and (found := monotone_roots(gap, self.x, low, high, None)):
                roots[side] = found[0]

        def working() -> Iterator[Step | Derived[Any]]:
            yield from argument()
            for side in gaps:
                rule = "statistics.equality_at" if side in roots else "statistics.no_equality"
                yield step(rule, chain(LIMIT_NAMES[side], book_number(roots.get(side, ends[side]))))

        return Derived({side: roots.get(side, ends[side]) for side in gaps}, working)


def _normal_point(tail_risk: sp.Expr, method: Method) -> Worked:
    if is_number(tail_risk) and order(tail_risk, sp.S.Half) >= 0:
        raise Unsolved("statistics.not_an_interval", method=method.words)
    return upper_point(STANDARD_NORMAL, tail_risk)


def _point_step(z: Worked, tail_risk: sp.Expr) -> Step:
    return step("statistics.normal_point", z.line() if is_number(z.value) else z.letters, tail=book_number(tail_risk))


def ratio_limits(model: RegularModel, parameter: sp.Expr, method: Method, sides: str, risk: sp.Expr) -> Derived[Limits]:
    """The values at which twice the fall of the log-likelihood from its maximum is z²."""
    profile, z, estimate = _Profile(model, parameter, method), _normal_point(risk, method), model.estimate
    top, height = model.height(estimate.value), profile.at_point(model.log_likelihood)
    profile.require_no_zeros(factored_fraction(derivative(height, profile.x)), int(model.is_interior(estimate.value)))

    def argument() -> Iterator[Step | Derived[Any]]:
        yield estimate
        yield from model.log_likelihood_steps()
        yield from (profile.point, _point_step(z, risk))
        fall = top - named(applied(ELL, *(part.value for part in profile.point.value.values())), height)
        lines = (
            relation(show(2) * form, "<=", bound**2)
            for form, bound in ((fall.letters, z.letters), (top.numbers - show(height), z.numbers))
        )
        yield step("statistics.ratio_retains", *lines)

    return profile.limits(dict.fromkeys(sides, 2 * (top.value - height) - z.value**2), argument)


def score_limits(model: RegularModel, parameter: sp.Expr, method: Method, sides: str, risk: sp.Expr) -> Derived[Limits]:
    """The values at which the standardised score is ±z."""
    model.require_complete()
    profile, z = _Profile(model, parameter, method), _normal_point(risk, method)
    if (
        model.unknowns == (parameter,)
        and model.has_linear_score
        and (found := _quadratic_limits(model, z, sides, risk))
    ):
        return found
    x, slopes = profile.x, profile.at_point(model.gradient(parameter))
    covariance = model.covariance(profile.point.value)
    change = factored_fraction((slopes.T * covariance * profile.at_point(model.score))[0])
    variance = factored_fraction((slopes.T * covariance * slopes)[0])
    # This has the sign of the derivative of change/√variance.
    profile.require_no_zeros(factored_fraction(2 * change.diff(x) * variance - change * variance.diff(x)))
    signed = change / sp.sqrt(variance)

    def argument() -> Iterator[Step | Derived[Any]]:
        yield from model.log_likelihood_steps()
        yield from (model.information, profile.point, _point_step(z, risk))
        general = (
            Name("U", accent="prime") * INFORMATION**-1 * Name("U")
            if model.unknowns[1:]
            else Name("U") ** 2 / INFORMATION
        )
        squared = factored_fraction(change**2 / variance)
        yield step("statistics.score_retains", relation(general, "=", squared, "<=", z.letters**2))

    return profile.limits({side: signed - z.value if side == ">" else signed + z.value for side in sides}, argument)


def _quadratic_limits(model: RegularModel, z: Worked, sides: str, risk: sp.Expr) -> Derived[Limits] | None:
    """The roots of (estimate - x)² = z² V(x), if the estimate's variance V is at most quadratic, as in Wilson's."""
    (x,), (estimate,) = model.unknowns, model.estimate.value.values()
    variance = 1 / model.information.value[0]
    expanded, square = sp.expand(variance), sp.Dummy("z", positive=True)
    if not expanded.is_polynomial(x) or sp.degree(expanded, x) > 2:
        return None
    v0, v1, v2 = (expanded.coeff(x, power) for power in range(3))
    if model.study.ranges.sign(1 - z.value**2 * v2) != 1:
        return None
    at_estimate = variance.xreplace({x: estimate.value})
    width = square * sp.sqrt(4 * at_estimate + square**2 * (v1**2 - 4 * v0 * v2))
    centre, scale = 2 * estimate.value + square**2 * v1, 2 * (1 - square**2 * v2)
    roots = {side: (centre - width if side == ">" else centre + width) / scale for side in sides}
    if at_estimate == 0:
        # One root is then the estimate itself, at an end of the range.
        roots = {side: factored_fraction(root) for side, root in roots.items()}
    values = {side: root.xreplace({square: z.value}) for side, root in roots.items()}

    def working() -> Iterator[Step | Derived[Any]]:
        yield from (model.estimate, model.sampling_variance, _point_step(z, risk))
        standardised = (estimate.letters - x) ** 2 / show(factored_fraction(variance))
        yield step("statistics.mean_retains", relation(standardised, "<=", z.letters**2), reason=model.why_normal)
        yield from _quadratic_steps(x, _coefficients(estimate, z, [v0, v1, v2]), values)

    return Derived(values, working)


def _coefficients(estimate: Worked, z: Worked, variance: Sequence[sp.Expr]) -> list[Worked]:
    """Those of x², x and 1 in (estimate - x)² - z² V(x), from V's, which come lowest first."""

    def less(first: Worked, v: sp.Expr) -> Worked:
        if v == 0:
            return first
        sign, size = (-1, -v) if v.could_extract_minus_sign() else (1, v)
        top, bottom = size.as_numer_denom()
        term = z**2 if top == 1 else constant(top) * z**2
        term = term if bottom == 1 else term / bottom
        return first - term if sign == 1 else first + term

    return list(map(less, (constant(1), -(constant(2) * estimate), estimate**2), variance[::-1]))


def _quadratic_steps(x: sp.Symbol, coefficients: Sequence[Worked], roots: Limits) -> Iterator[Step]:
    a, b, c = letters = [named(Name(name), part.value) for name, part in zip("ABC", coefficients, strict=True)]
    lines = (part.line(letter.letters) for letter, part in zip(letters, coefficients, strict=True))
    inequality = relation(a.letters * show(x**2) + b.letters * x + c.letters, "<=", 0)
    yield step("statistics.quadratic", *lines, inequality=inequality)
    root = (b**2 - constant(4) * a * c).sqrt()
    for side, value in roots.items():
        formula = (-b - root if side == ">" else -b + root) / (constant(2) * a)
        yield step(
            "statistics.between_roots",
            chain(LIMIT_NAMES[side], formula.letters, *([book_number(value)] if is_number(value) else [])),
        )
