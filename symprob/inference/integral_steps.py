"""An integral in one variable, with the steps that a textbook shows: antiderivative, substitution, parts, formula."""

from collections.abc import Iterable, Iterator
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Operator, abridged, function, product, quotient, relation, show, total
from symprob.derivation.steps import Derived, Line, Step, chain, step
from symprob.exact.assumptions import Assumptions
from symprob.exact.integrals import Integration, integral
from symprob.exact.integrals.standard_integrals import StandardIntegral
from symprob.exact.logic import all_of
from symprob.exact.tidy import tidy
from symprob.thresholds.sums_and_integrals import LONGEST_ANTIDERIVATIVE, MOST_WORKED

_REASONS = {
    "antiderivative": "integrals.antiderivative",
    "odd": "integrals.odd",
    "stated": "integrals.stated",
    "gamma": "integrals.gamma",
    "power_gamma": "integrals.power_gamma",
    "beta": "integrals.beta",
    "beta_prime": "integrals.beta_prime",
    "normal": "integrals.normal",
    "normal_moment": "integrals.normal_moment",
    "student": "integrals.student",
    "student_moment": "integrals.student",
}


def integral_with_steps(
    head: Any, body: sp.Expr, x: sp.Symbol, low: Any, high: Any, ranges: Assumptions
) -> Derived[sp.Expr]:
    """The tidied integral, with the steps from `head = ∫` to its value; a head of None starts at the integral."""
    found = integral(body, x, low, high, ranges)
    value = tidy(found.value, ranges)
    return Derived(value, lambda: integration_steps(head, found, value))


def written_iterated(body: Any, limits: Iterable[Iterable[sp.Expr]]) -> Formula:
    """An iterated integral over (variable, low, high), innermost first. An integer variable is summed."""
    formula = show(body)
    for x, low, high in limits:
        formula = Operator("sum" if x.is_integer else "integral", formula, show(x), show(low), show(high))
    return formula


def integral_links(found: Integration) -> list[Formula]:
    """The integral, and the forms that lead from it to its value, for a chain that has its own reason."""
    stated = _written_integral(found)
    if found.method == "antiderivative" and found.body != 0:
        return [stated] if _is_unwieldy(found) else [stated, _between_limits(found)]
    if found.shape and (formula := _standard_formula(found.shape, found.span.ranges)):
        return [stated, formula]
    if found.method == "substitution":
        return [stated, *integral_links(found.parts[0])]
    if found.method == "parts":
        return [stated, _between_limits(found) + _written_integral(found.parts[0])]
    if found.method == "sum" and not found.value.has(sp.nan):
        parts = [part for part in found.parts if part.method != "odd"]
        return [stated, *(total(abridged(integral_links(part)[end] for part in parts)) for end in (0, -1))]
    return [stated]


def integration_steps(head: Any, found: Integration, value: sp.Expr, case: sp.Basic = sp.true) -> Iterator[Step]:
    """The steps that evaluate an integral. Equations that hold only in some case are not shown as identities."""

    def line(*forms: Any) -> Line:
        sides = [*([] if head is None else [head]), *forms]
        return chain(*sides) if case is sp.true else relation(*[part for side in sides for part in (side, "=")][:-1])

    def inner(part: Integration, where: sp.Basic = case) -> Iterator[Step]:
        return integration_steps(None, part, tidy(part.value, part.span.ranges), where)

    if found.method == "cases":
        for where, part in _innermost_cases(found, case):
            yield step("integrals.case", condition=where)
            yield from inner(part, where)
        yield step("integrals.cases_together", line(_written_integral(found), value))
    elif found.method == "diverges" and not found.parts:
        words = {"x": found.x, "point": found.point, "like": tidy(found.form, found.span.inside)}
        yield step("integrals.diverges", line(_written_integral(found), value), **words)
    elif value is sp.nan:
        for part in found.parts:
            if found.method == "diverges":
                yield step("integrals.diverges_there", x=part.x, point=part.point, like=part.form, infinity=part.value)
            else:
                yield from inner(part)
        yield step("integrals.both_infinities", _written_integral(found))
    elif found.method == "substitution":
        (part,) = found.parts
        change = relation(part.x, "=", found.form)
        yield step("integrals.substitution", line(_written_integral(found), _written_integral(part)), change=change)
        yield from integration_steps(head, part, value, case)
    elif found.method == "parts":
        yield step("integrals.parts", line(*integral_links(found)))
        yield from inner(found.parts[0])
        yield step("integrals.together", line(_written_integral(found), value))
    elif found.method == "sum" and not all(part.method in ("kernel", "odd", "antiderivative") for part in found.parts):
        split = found.parts[0].span != found.span
        yield step("integrals.split" if split else "integrals.terms", line(*integral_links(found)[:2]))
        for part in found.parts[:MOST_WORKED]:
            yield from inner(part)
        values = total(abridged(tidy(part.value, part.span.ranges) for part in found.parts))
        yield step("integrals.together", line(_written_integral(found), values, value))
    else:
        yield step(_sentence_for(found), line(*integral_links(found), value))


def _innermost_cases(found: Integration, case: sp.Basic) -> Iterator[tuple[sp.Basic, Integration]]:
    for part in found.parts:
        where = all_of([case, part.case])
        yield from _innermost_cases(part, where) if part.method == "cases" else [(where, part)]


def _is_unwieldy(found: Integration) -> bool:
    """Whether an antiderivative would fill lines and tell the reader nothing."""
    return found.method == "antiderivative" and sp.count_ops(found.form) > LONGEST_ANTIDERIVATIVE


def _sentence_for(found: Integration) -> str:
    if _is_unwieldy(found):
        return "integrals.long_antiderivative"
    if found.method == "sum":
        if any(part.method == "odd" for part in found.parts):
            return "integrals.terms_odd"
        return "integrals.split" if found.parts[0].span != found.span else "integrals.terms"
    if found.shape and any(found.shape.slopes.values()):
        return "integrals.logarithm" if found.body.has(sp.log) else "integrals.even_power"
    return _REASONS.get(found.shape.name if found.shape else found.method, "integrals.standard")


def _written_integral(found: Integration) -> Formula:
    return Operator("integral", show(found.body), show(found.x), show(found.low), show(found.high))


def _between_limits(found: Integration) -> Formula:
    plain = found.form.is_polynomial(found.x)
    form = found.form if plain else tidy(found.form, found.span.inside)
    return Operator("evaluated", show(form), show(found.x), show(found.low), show(found.high))


def _standard_formula(shape: StandardIntegral, ranges: Assumptions) -> Formula | None:
    """The standard integral's formula with this one's parameters in their places."""
    if shape.name not in _REASONS or any(shape.slopes.values()):
        return None
    sides: dict[int, list[Formula]] = {1: [], -1: []}  # The factors above and below the bar.
    for factor in sorted(sp.Mul.make_args(shape.formula), key=lambda f: (not f.has(sp.gamma), f.sort_key())):
        base, power = (sp.expand_mul(part.xreplace(shape.parameters)) for part in factor.as_base_exp())
        side = -1 if factor.as_base_exp()[1].could_extract_minus_sign() else 1
        power *= side
        if factor.has(sp.gamma):
            (argument,) = factor.as_base_exp()[0].args
            sides[side].append(function("gamma", sp.expand_mul(argument.xreplace(shape.parameters))))
        elif base != 1:
            base = tidy(base, ranges)
            # A rate that is the reciprocal of a scale is shown as that scale.
            base, side = (1 / base, -side) if sp.numer(base) == 1 else (base, side)
            raised = show(base) if power == 1 else show(base) ** power
            sides[side].append(function("sqrt", base) if power == sp.S.Half else raised)
    formula = quotient(product(sides[1]), product(sides[-1])) if sides[-1] else product(sides[1])
    constant = tidy(shape.constant, ranges)
    return formula if constant == 1 else product([constant, formula])
