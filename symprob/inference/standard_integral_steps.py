"""A standard integral as a book quotes it: the identity in letters, and then with the numbers in their places."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import sympy as sp

from symprob.derivation.formula import (
    Formula,
    Name,
    Operator,
    Value,
    assignments,
    function,
    product,
    quotient,
    relation,
    show,
)
from symprob.exact.assumptions import Assumptions
from symprob.exact.integrals import Integration
from symprob.exact.integrals.standard_integrals import StandardIntegral, standard_form
from symprob.exact.tidy import tidy
from symprob.exact.unexpanded import LongGamma
from symprob.thresholds.sums_and_integrals import LARGEST_WRITTEN_HALF_GAMMA

_SCALES = ("r", "c", "d")  # The parameters that are positive.
_NAMED = {
    "gamma": "integrals.gamma",
    "power_gamma": "integrals.power_gamma",
    "beta": "integrals.beta",
    "beta_prime": "integrals.beta_prime",
    "normal": "integrals.normal",
    "normal_moment": "integrals.normal_moment",
    "normal_wave": "integrals.normal_wave",
    "cauchy_wave": "integrals.cauchy_wave",
    "student": "integrals.student",
    "student_moment": "integrals.student",
}


def quoted_identity(found: Integration, shape: StandardIntegral) -> tuple[str, dict[str, Formula]]:
    """The sentence that names the standard integral, and its words."""
    letters = _letters(found, shape)
    integrand, value = (part.xreplace(letters) for part in standard_form(shape.name).in_variable(found.x))
    if _is_product_formula(shape):
        value = _formula(replace(shape, parameters=letters), Assumptions(), partial(function, "gamma"))
    words = {"identity": relation(written_integral(found, integrand), "=", value)}
    if varied := [letters[parameter] for parameter, times in shape.slopes.items() if times]:
        words["parameters"] = show(varied)
        if found.value.has(sp.EulerGamma):
            return "integrals.euler", words
        return "integrals.digamma" if shape.formula.has(sp.polygamma) else "integrals.differentiated", words
    if shape.name == "power_gamma":
        own = {parameter.name: letter for parameter, letter in letters.items()}
        words["change"] = relation(Name("v" if found.x.name == "u" else "u"), "=", own["r"] * found.x ** own["k"])
        words["values"] = assignments({own[name]: tidy(shape[name], found.span.ranges) for name in "akr"})
    return _NAMED.get(shape.name, "integrals.standard"), words


def _is_product_formula(shape: StandardIntegral) -> bool:
    """Whether the value is a product of powers and gamma functions."""
    return shape.name in _NAMED and not any(shape.slopes.values()) and not shape.formula.has(sp.cos)


def _letters(found: Integration, shape: StandardIntegral) -> dict[sp.Symbol, sp.Expr]:
    """A letter for each parameter of the identity, which the integrand does not use. A centre of 0 needs none."""
    in_view = sp.Tuple(found.x, found.body, *found.span.ranges.conditions).free_symbols
    taken = {"d", *(symbol.name for symbol in in_view)}
    own = {parameter.name for parameter in shape.parameters}
    spare = (name for name in "spqhlwvgjABCDGH" if name not in taken | own)
    letters: dict[sp.Symbol, sp.Expr] = {}
    for parameter, value in shape.parameters.items():
        name = next(spare, parameter.name) if parameter.name in taken else parameter.name
        is_absent = value == 0 and parameter.name in "mb"
        letters[parameter] = (
            value if is_absent else sp.Symbol(name, real=True, positive=parameter.name in _SCALES or None)
        )
    if shape.name == "power_gamma":
        index, modulus = (next(p for p in letters if p.name == name) for name in "kc")
        letters[modulus] = letters[index] * shape["c"] / shape["k"]
    return letters


def written_integral(found: Integration, integrand: sp.Expr | None = None) -> Formula:
    """The integral as it is written, or that of another integrand between its limits."""
    body = found.body if integrand is None else integrand
    return Operator("integral", show(body), show(found.x), show(found.low), show(found.high))


def standard_forms(found: Integration, shape: StandardIntegral) -> list[Formula]:
    """The forms between the integral and its value: the formula, and its gamma functions worked out."""
    ranges = found.span.ranges
    constant = tidy(shape.constant, ranges)
    if not _is_product_formula(shape):
        forms = [_with_numbers_in_place(shape)]
    else:
        forms = [_formula(shape, ranges, gamma) for gamma in (partial(function, "gamma"), _gamma_worked_out)]
        # Beside a constant that keeps its own gamma function, the two are cancelled and not worked out.
        forms = forms[:1] if constant.has(LongGamma) else forms
    if shape.name == "normal" and shape["m"] != 0:
        square = sp.exp(-tidy(shape["r"], ranges) * (found.x - shape["m"]) ** 2)
        forms.insert(0, written_integral(found, square))
    if shape.name == "gamma" and _is_product_formula(shape) and (found.low, found.high) == (0, sp.oo):
        forms[:0] = _with_rate_collected(found, shape)
    is_negative = constant.could_extract_minus_sign()
    size = -constant if is_negative else constant
    multiples = [form if size == 1 else product([size, form]) for form in dict.fromkeys(forms)]
    return [-form for form in multiples] if is_negative else multiples


def _with_rate_collected(found: Integration, shape: StandardIntegral) -> list[Formula]:
    """A gamma integral whose rate is a difference, with that in brackets, as in e^(−(2 − t)x)."""
    rate, x = tidy(shape["r"], found.span.ranges), found.x
    powers = [] if shape["a"] == 1 else [x ** (shape["a"] - 1)]
    body = product([*powers, function("exp", -product([rate, x]))])
    is_difference = rate.is_Add and any(term.could_extract_minus_sign() for term in rate.args)
    return [Operator("integral", body, show(x), show(found.low), show(found.high))] if is_difference else []


def _with_numbers_in_place(shape: StandardIntegral) -> Formula:
    """The formula with the parameters' values in their places, except that a 0 or a factor of 1 is left out."""
    places: dict[sp.Symbol, sp.Expr] = {}
    for parameter, value in shape.parameters.items():
        is_scale = parameter.name in _SCALES
        is_idle = value == 0 or (is_scale and value == 1)
        places[parameter] = value if is_idle else sp.Dummy(parameter.name, real=True, positive=is_scale or None)
    names = {place: show(shape.parameters[parameter]) for parameter, place in places.items() if place.is_Dummy}
    return Value(shape.formula.xreplace(places), names)


def _gamma_worked_out(argument: sp.Expr) -> Formula:
    if argument.is_Integer:
        return function("factorial", argument - 1)
    is_small_half = (2 * argument).is_Integer and argument <= LARGEST_WRITTEN_HALF_GAMMA
    return show(sp.gamma(argument)) if is_small_half else function("gamma", argument)


def _formula(shape: StandardIntegral, ranges: Assumptions, gamma: Callable[[sp.Expr], Formula]) -> Formula:
    """The standard integral's formula with this one's parameters in their places."""
    sides: dict[int, list[Formula]] = {1: [], -1: []}  # The factors above and below the bar.
    for factor in sorted(sp.Mul.make_args(shape.formula), key=lambda f: (not f.has(sp.gamma), f.sort_key())):
        base, power = (sp.expand_mul(part.xreplace(shape.parameters)) for part in factor.as_base_exp())
        side = -1 if factor.as_base_exp()[1].could_extract_minus_sign() else 1
        power *= side
        if factor.has(sp.gamma):
            (argument,) = factor.as_base_exp()[0].args
            sides[side].append(gamma(sp.expand_mul(argument.xreplace(shape.parameters))))
        elif base != 1:
            base = tidy(base, ranges)
            # A rate that is the reciprocal of a scale is shown as that scale.
            base, side = (1 / base, -side) if sp.numer(base) == 1 else (base, side)
            raised = show(base) if power == 1 else show(base) ** power
            sides[side].append(function("sqrt", base) if power == sp.S.Half else raised)
    return quotient(product(sides[1]), product(sides[-1])) if sides[-1] else product(sides[1])
