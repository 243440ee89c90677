"""An integral in one variable, with the steps that a textbook shows: antiderivative, substitution, parts, formula."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Operator, product, quotient, relation, show, total
from symprob.derivation.links import Link, linked_steps, links_of_sum
from symprob.derivation.steps import Derived, Line, Step, chain, step
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import is_infinite
from symprob.exact.degrees import degree_bound
from symprob.exact.infinities import is_finite_throughout
from symprob.exact.integrals import Integration, integral
from symprob.exact.integrals.kernel import coefficients_by_function
from symprob.exact.integrals.textbook import by_textbook_method
from symprob.exact.logic import all_of
from symprob.exact.tidy import tidy
from symprob.inference.standard_integral_steps import quoted_identity, standard_forms, written_integral
from symprob.thresholds.sums_and_integrals import LARGEST_MULTIPLIED_IN, LONGEST_ANTIDERIVATIVE, MOST_WORKED

_REWRITTEN = {"partial_fractions": "integrals.partial_fractions", "product_to_sum": "integrals.product_to_sum"}
_SPECIAL_FUNCTIONS = {
    sp.erf: "integrals.by_normal_cdf",
    sp.lowergamma: "integrals.by_incomplete_gamma",
    sp.uppergamma: "integrals.by_incomplete_gamma",
    sp.betainc_regularized: "integrals.by_incomplete_beta",
    sp.Ei: "integrals.by_exponential_integral",
    sp.polylog: "integrals.by_dilogarithm",
}


def integral_with_steps(
    head: Any, body: sp.Expr, x: sp.Symbol, low: Any, high: Any, ranges: Assumptions
) -> Derived[sp.Expr]:
    """The tidied integral, with the steps from `head = ∫` to its value; a head of None starts at the integral."""
    found = integral(body, x, low, high, ranges)
    value = tidy(found.value, ranges)
    return Derived(value, lambda: _integration_steps(head, found, value))


def written_iterated(body: Any, limits: Iterable[Iterable[sp.Expr]]) -> Formula:
    """An iterated integral over (variable, low, high), innermost first. An integer variable is summed."""
    formula = written_integrand(body) if isinstance(body, sp.Expr) else show(body)
    for x, low, high in limits:
        formula = Operator("sum" if x.is_integer else "integral", formula, show(x), show(low), show(high))
    return formula


def written_integrand(body: sp.Expr) -> Formula:
    """The body with a sum of two fractions over one denominator, as a density such as (6 − x)/12 was typed."""
    sums, others = sp.sift(sp.Mul.make_args(body), lambda factor: factor.is_Add, binary=True)
    if len(sums) != 1 or len(sums[0].args) != 2 or not body.is_polynomial():
        return show(body)
    if any(term.as_coeff_Mul()[0].is_Integer for term in sums[0].args):
        return show(body)
    content, whole = sums[0].primitive()
    factor = sp.Mul(content, *others)
    above = sp.numer(factor)
    if sp.denom(factor) == 1 or above.could_extract_minus_sign():
        return show(body)
    return quotient(whole if above == 1 else product([above, whole]), sp.denom(factor))


def integral_links(found: Integration) -> list[Link]:
    """The forms that lead from the integral to its value, without either."""
    worked = by_textbook_method(found)
    found = found if found.method == "antiderivative" else worked
    is_plain = found.body.is_Mul and found.body.free_symbols == {found.x} and found.body.is_polynomial(found.x)
    body = sp.factor_terms(found.body) if is_plain and found.method == "antiderivative" else sp.S.One
    constant = abs(body.as_coeff_Mul(rational=True)[0])
    if max(constant.p, constant.q) > LARGEST_MULTIPLIED_IN:
        rest = replace(found, body=body / constant, value=found.value / constant, form=found.form / constant)
        rest = by_textbook_method(rest)
        if rest.method == "substitution" or len(_terms_of_antiderivative(rest)) > 1:
            return [link.within(lambda form: product([constant, form])) for link in _links(rest)]
    return _links(worked)


def _links(found: Integration) -> list[Link]:
    first = found.parts[0] if found.parts else found
    if found.body == 0 or found.low == found.high or found.value is sp.nan or found.method in ("cases", "stated"):
        return []
    if found.method == "kernel" and found.shape:
        forms = standard_forms(found, found.shape)
        return [Link(forms[0], *quoted_identity(found, found.shape)), *map(Link, forms[1:])]
    if found.method in _REWRITTEN:
        rewritten = written_integral(found, found.form)
        return [Link(rewritten, _REWRITTEN[found.method]), *_links(first)]
    if found.method == "substitution":
        is_sine = isinstance(found.form, sp.asin) and not found.body.has(sp.asin)
        sides = (found.x, sp.sin(first.x) * found.x / found.form.args[0]) if is_sine else (first.x, found.form)
        words = {"change": relation(sides[0], "=", sides[1])}
        return [Link(_with_constant_apart(first), "integrals.substitution", words), *_links(first)]
    if found.method == "parts":
        term = _between_limits(found)
        rest = [Link(written_integral(first), "integrals.parts"), *_links(first)]
        return [link.within(lambda form: term + form) for link in rest]
    if found.method == "sum":
        return _links_of_parts(found)
    if found.method == "odd":
        return [Link(show(0), "integrals.odd")]
    if found.method == "diverges":
        like = tidy(found.form, found.span.inside)
        words = {"x": show(found.x), "point": show(found.point), "like": show(like)}
        return [Link(show(found.value), "integrals.diverges", words)]
    return _rounds_of_parts(found) or [*_multiplied_out(found), _antiderivative_link(found)]


def _with_constant_apart(found: Integration) -> Formula:
    """The integral of a multiple of a sum, with no minus sign taken out of the sum."""
    constant, varying = found.body.as_independent(found.x, as_Add=False)
    if not varying.is_Add or not constant.is_Symbol:
        return written_integral(found)
    return Operator("integral", product([constant, varying]), show(found.x), show(found.low), show(found.high))


def _rounds_of_parts(found: Integration) -> list[Link]:
    """A linear or quadratic function times an exponential, integrated by parts until no polynomial is left."""
    if found.method != "repeated_parts" or not is_finite_throughout(found.value):
        return []
    x, (decay, factor) = found.x, sp.sift(sp.Mul.make_args(found.body), lambda f: isinstance(f, sp.exp), binary=True)
    u, rate = sp.Mul(*factor), sp.Add(*(power.exp for power in decay)).diff(x)
    if rate == 0 or rate.has(x) or degree_bound(u, x) not in (1, 2):
        return []
    rule = "integrals.parts" if degree_bound(u, x) == 1 else "integrals.parts_twice"
    links: list[Link] = []
    terms = []
    while u.has(x):
        term = sp.factor_terms(u / rate) * sp.Mul(*decay)
        terms.append(-show(-term) if term.could_extract_minus_sign() else term)
        u = -u.diff(x) / rate
        done = Operator("evaluated", total(terms), show(x), show(found.low), show(found.high))
        sign = -1 if u.could_extract_minus_sign() else 1
        rest = written_integral(found, sp.factor_terms(sign * u) * sp.Mul(*decay))
        links.append(Link(done + rest if sign == 1 else done - rest, None if links else rule))
    return [*links, Link(_between_limits(found))]


def _terms_of_antiderivative(found: Integration) -> dict[sp.Expr, sp.Expr]:
    """Each plain function in it with its weight; none unless the integrand has brackets to multiply out."""
    x = found.x
    terms, parts = (sp.Add.make_args(f.as_independent(x, as_Add=False)[1]) for f in (found.form, found.body))
    if found.method != "antiderivative" or not all(_is_plain_term(term, x) for term in terms):
        return {}
    weights: dict[sp.Expr, sp.Expr] = defaultdict(int)
    for weight, function in (term.as_independent(x, as_Add=False) for term in terms):
        weights[function] += weight
    # Where the weights are sums too, gathering the terms of a sum by their powers would only rearrange it.
    is_regrouped = min(len(parts), len(weights)) > 1 and any(weight.has(sp.Add) for weight in weights.values())
    is_written_out = is_regrouped or all(_is_plain_term(part, x) for part in parts)
    return {} if is_written_out or len(weights) > MOST_WORKED + 1 else weights


def _multiplied_out(found: Integration) -> list[Link]:
    """The integrand as the terms that are integrated one by one, unless it is written so already."""
    x, slopes = found.x, []
    for function, weight in _terms_of_antiderivative(found).items():
        rate, slope = sp.powsimp(function.diff(x), combine="exp").as_independent(x, as_Add=False)
        slopes.append(_simplest_weight(rate * weight) * slope)
    if not slopes:
        return []
    constant, terms = found.form.as_independent(x, as_Add=False)[0], sp.Add(*slopes)
    body = product([constant, terms]) if terms.is_Add and constant != 1 else show(constant * terms)
    return [Link(Operator("integral", body, show(x), show(found.low), show(found.high)))]


def _simplest_weight(weight: sp.Expr) -> sp.Expr:
    return sp.expand(weight) if weight.is_polynomial() and not weight.has(sp.Pow) else sp.factor(weight)


def _is_plain_term(term: sp.Expr, x: sp.Symbol) -> bool:
    """Whether it is a multiple of a power, an exponential or the logarithm of x, with no bracket to multiply out."""
    factors = (factor for factor in sp.Mul.make_args(term) if factor.has(x))
    return all(
        factor == sp.log(x) or (factor.as_base_exp()[0] in (x, sp.E) and not factor.has(sp.log)) for factor in factors
    )


def _antiderivative_link(found: Integration) -> Link:
    if sp.count_ops(found.form) > LONGEST_ANTIDERIVATIVE:
        return Link(_written_value(found), "integrals.long_antiderivative")
    if found.method == "repeated_parts":
        return Link(_between_limits(found), "integrals.parts")
    new = (kind for kind in _SPECIAL_FUNCTIONS if _varies(found.form, kind, found) > _varies(found.body, kind, found))
    rule = next((_SPECIAL_FUNCTIONS[kind] for kind in new), None)
    if rule is None and is_infinite(found.value):
        rule = "integrals.unbounded"
    if rule is None and (power := _vanishing_power(found)) is not None:
        words = {"condition": relation(power.exp, "<", 0), "power": show(power), "x": show(found.x)}
        return Link(_between_limits(found), "integrals.vanishing_power", words)
    return Link(_between_limits(found), rule)


def _vanishing_power(found: Integration) -> sp.Expr | None:
    """The power of x that the antiderivative is a multiple of, if it is only an assumption that makes it 0 at ∞."""
    if found.high is not sp.oo:
        return None
    power = sp.powsimp(found.form.as_independent(found.x, as_Add=False)[1])
    is_plain = power.is_Pow and power.base == found.x and power.exp.free_symbols and not power.exp.has(found.x)
    return power if is_plain and found.span.ranges.sign(power.exp) == -1 else None


def _varies(expression: sp.Expr, kind: type, found: Integration) -> bool:
    """Whether the expression has a function of this kind of the variable of integration."""
    return any(node.has(found.x) for node in expression.atoms(kind))


def _links_of_parts(found: Integration) -> list[Link]:
    """The links of an integral that is a sum of several: over parts of its range, or of its terms."""
    is_split = found.parts[0].span != found.span
    parts = [part for part in found.parts if is_split or part.method != "odd"]
    if not parts:
        return [Link(show(0), "integrals.odd")]
    if not is_split:
        parts.sort(key=lambda part: part.body.could_extract_minus_sign())
    rule = "integrals.terms" if len(parts) == len(found.parts) else "integrals.terms_odd"
    terms = [[Link(written_integral(part)), *_links(part), Link(_written_value(part))] for part in parts]
    first, *rest = links_of_sum(terms)
    return [replace(first, rule="integrals.split" if is_split else rule), *rest]


def _integration_steps(head: Any, found: Integration, value: sp.Expr, case: sp.Basic = sp.true) -> Iterator[Step]:
    """The steps that evaluate an integral. Equations that hold only in some case are not shown as identities."""
    stated = written_integral(found)
    start = [stated] if head is None else [head, stated]

    def line(*sides: Any) -> Line:
        return chain(*sides) if case is sp.true else relation(*[part for side in sides for part in (side, "=")][:-1])

    def inner(part: Integration, where: sp.Basic = case) -> Iterator[Step]:
        return _integration_steps(None, part, tidy(part.value, part.span.ranges), where)

    if found.method == "cases":
        for where, part in innermost_cases(found, case):
            yield step("integrals.case", condition=where)
            yield from inner(part, where)
        yield step("integrals.cases_together", line(*start, value))
    elif value is sp.nan:
        for part in found.parts:
            if found.method == "diverges":
                yield step("integrals.diverges_there", x=part.x, point=part.point, like=part.form, infinity=part.value)
            else:
                yield from inner(part)
        yield step("integrals.both_infinities", stated)
    else:
        first, *rest = [*integral_links(found), Link(show(value))]
        rule = first.rule or ("integrals.stated" if found.method == "stated" else "integrals.antiderivative")
        opening = [replace(first, rule=rule)] if head is None else [Link(stated, rule, first.words), Link(first.form)]
        yield from linked_steps(start[0], [*opening, *rest], line)


def innermost_cases(found: Integration, case: sp.Basic = sp.true) -> Iterator[tuple[sp.Basic, Integration]]:
    """The integral in each case of its parameters, with the condition of the case."""
    if found.method != "cases":
        yield case, found
        return
    for part in found.parts:
        yield from innermost_cases(part, all_of([case, part.case]))


def _written_value(found: Integration) -> Formula:
    return show(tidy(found.value, found.span.ranges))


def _over_one_denominator(factor: sp.Expr, x: sp.Symbol) -> tuple[sp.Expr, ...]:
    """A sum as a constant, and the sum that is left when that is taken out."""
    if not factor.is_Add:
        return (factor,)
    content, whole = factor.primitive()
    below = sp.denom(sp.factor_terms(whole).as_independent(x, as_Add=False)[0])
    return content / below, sp.Add(*(term * below for term in whole.args))


def _between_limits(found: Integration) -> Formula:
    form = _written_antiderivative(found)
    for power in found.body.atoms(sp.Pow) if not found.body.has(sp.exp) else ():
        if power.base.is_Rational and power.base > 0 and power.exp.has(found.x):
            # It was integrated as an exponential.
            form = form.xreplace({sp.exp(power.exp * sp.log(power.base)): power})
    return Operator("evaluated", show(form), show(found.x), show(found.low), show(found.high))


def _written_antiderivative(found: Integration) -> sp.Expr:
    if not found.form.is_polynomial(found.x) and (weights := _terms_of_antiderivative(found)):
        terms = (_simplest_weight(weight) * function for function, weight in weights.items())
        return found.form.as_independent(found.x, as_Add=False)[0] * sp.Add(*terms)
    # A sum of powers or exponentials is left as one, so that each term can be seen to come from its own.
    is_termwise = found.method == "antiderivative" and not found.form.has(*_SPECIAL_FUNCTIONS, sp.log)
    has_brackets = any(power.base.is_Add and power.base.has(found.x) for power in found.form.atoms(sp.Pow))
    is_sum = (found.body if has_brackets else found.body.as_independent(found.x, as_Add=False)[1]).is_Add
    is_kept = found.form.is_polynomial(found.x) or (is_termwise and is_sum)
    form = found.form if is_kept else tidy(found.form, found.span.inside)
    if is_kept and form.is_Mul and sp.denom(form) != 1:
        # Fractions in a bracket join the one outside it, lest they be nested.
        form = sp.Mul(*(part for factor in form.args for part in _over_one_denominator(factor, found.x)))
    if found.method == "antiderivative" and form.has(sp.erf):
        # The constant of integration is the one that makes a multiple of erf a multiple of Φ.
        functions = coefficients_by_function(form, found.x)
        form += sp.Add(*(weight for function, weight in functions.items() if isinstance(function, sp.erf)))
    return form
