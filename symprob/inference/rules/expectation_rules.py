"""Means from a family's formula, by linearity, and as products over independent factors."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import comb
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Value, abridged, applied, product, relation, show, total, with_condition
from symprob.derivation.steps import Derived, Role, Step, chain, step, therefore
from symprob.errors import ImpossibleEvidence, NoMethod, Undefined
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import is_negative, is_nonzero, is_positive
from symprob.exact.infinities import by_pieces, extended_product, is_finite_throughout
from symprob.exact.logic import Choice, all_of, is_indicator, substituted
from symprob.exact.names import unused_name
from symprob.exact.tidy import tidy
from symprob.families.bounded import Uniform
from symprob.families.by_formula import Density
from symprob.families.distribution import USUAL_LETTERS, Distribution, Family
from symprob.families.half_line import Exponential, Gamma
from symprob.families.whole_line import Normal
from symprob.inference.rules.linear_combinations import (
    constant_and_random,
    expanded_size,
    linearity_step,
    multiplied_out,
    random_weights,
    weighted_terms,
)
from symprob.inference.rules.model_structure import (
    distributed_as,
    independent_groups,
    marginal_given_parents,
    moment_key,
    ranges_with_supports,
)
from symprob.inference.rules.moment_identities import mean_of_product
from symprob.model.moment_questions import MeanOf, MgfOf, VarianceOf, where_finite
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.variables import Variable, symbols_in, variables_in
from symprob.thresholds.rules import HIGHEST_POWER_OF_SUM, MOST_EXPANDED_TERMS

_LETTER = sp.Dummy(real=True)


def nan_if_undefined(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr]:
    """The answer to a question about moments, with `nan` in place of `Undefined`."""
    try:
        return problem.solve(question)
    except ImpossibleEvidence:
        raise
    except Undefined:
        return Derived(sp.nan, lambda: [step("rules.missing", quantity=problem.show(sp.Mul(*question.targets)))])


def _formula_with_numbers(law: Family, fact: Callable[[Distribution], Any], value: sp.Expr) -> list[Formula]:
    """A family's formula with the numbers in the places of its parameters, if that shows more than the value."""
    letters = tuple(sp.Dummy(USUAL_LETTERS.get(p.name, p.name), positive=True) for p in law.declared)
    numbers = law.parameters
    parameters: list[sp.Expr] = list(letters)
    for keyword, typed in law.spelt.items():
        # The number as it was given, such as a mean, takes the place of the parameter that was computed from it.
        name, convert = law.keywords[keyword]
        assert convert is not None
        place = [parameter.name for parameter in law.declared].index(name)
        parameters[place], numbers = convert(letters[place]), (*numbers[:place], typed, *numbers[place + 1 :])
    formula = fact(law.with_parameters(tuple(parameters)))
    if isinstance(formula, sp.Piecewise):
        values = dict(zip(letters, numbers, strict=True))
        formula = next((piece for piece, when in formula.args if substituted(when, values) is sp.true), formula)
    if not is_finite_throughout(formula) or not is_finite_throughout(value) or formula.is_Symbol:
        return []
    if (
        law.free_symbols
        and sum(letter in formula.free_symbols and n.is_number for letter, n in zip(letters, numbers, strict=True)) < 2
    ):
        # With fewer than two numbers there is no arithmetic to show.
        return []
    return [Value(formula, dict(zip(letters, map(show, numbers), strict=True)))]


def _in_usual_letters(problem: Problem, variable: Variable, law: Family) -> Family | None:
    """The family of a law with numbers for parameters, in a book's letters, if those mean nothing else here."""
    keywords = {law.keywords[keyword][0]: keyword for keyword in law.spelt}
    names = [USUAL_LETTERS.get(keywords.get(parameter.name, parameter.name)) for parameter in law.declared]
    taken = {symbol.name for symbol in problem.symbols_used([variable]) | symbols_in(*problem.ranges.conditions)}
    # The prior of a rate λ has a rate of its own, which books call β.
    names = ["beta" if name == "lambda" and name in taken else name for name in names]
    if law.free_symbols or isinstance(law, Normal) or None in names or taken.intersection(names):
        return None
    letters = tuple(sp.Symbol(name, positive=True) for name in names)
    # A keyword such as `scale` always gives the last parameter.
    if law.spelt:
        return type(law)(*letters[:-1], **dict.fromkeys(law.spelt, letters[-1]))
    return law.with_parameters(letters)


def by_family_formula(
    problem: Problem,
    quantity: sp.Expr,
    fact: Callable[[Distribution], Any],
    head: Formula,
    rule: str,
    written: Callable[[sp.Expr], Formula] = show,
) -> Derived[sp.Expr] | None:
    """A family's formula, such as its mean, for a lone variable with no random parameter. Needs no evidence."""
    law = marginal_given_parents(quantity) if isinstance(quantity, Variable) and not quantity.parents else None
    if problem.has_evidence or not isinstance(law, Family) or (formula := fact(law)) is None:
        return None
    value = tidy(formula, problem.ranges) if formula.is_number else problem.ranges.refined(formula)

    def working() -> Iterator[Step]:
        if len(quantity.siblings) > 1 and isinstance(law, Normal):
            yield step("rules.normal_marginal", chain(head, value), marginal=distributed_as(problem, law, quantity))
            return
        if len(quantity.siblings) > 1:
            yield step("rules.marginal", distributed_as(problem, law, quantity))
        line = chain(head, *_formula_with_numbers(law, fact, value), written(value))
        general = _in_usual_letters(problem, quantity, law)
        in_letters, when = fact(general) if general else sp.nan, sp.true
        if general and isinstance(in_letters, sp.Piecewise) and not law.spelt:
            # The first case is the one in which the moment is finite.
            (piece, when), numbers = in_letters.args[0], dict(zip(general.parameters, law.parameters, strict=True))
            in_letters = piece if substituted(when, numbers) is sp.true else sp.nan
        if (
            general is not None
            and is_finite_throughout(in_letters)
            and not in_letters.has(sp.Piecewise)
            and not (law.spelt and in_letters.is_Symbol)
        ):
            model, formula = distributed_as(problem, general, problem.show(quantity)), relation(head, "=", in_letters)
            yield step("rules.family_formula", line, model=with_condition(model, when), formula=formula)
        elif law.spelt.get("mean") == value:
            yield step("rules.stated_mean", line)
        else:
            yield step(rule, line, law=law)

    return Derived(value, working)


def second_moment(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """E X² or E (X - EX)², if the family of X states a finite mean and variance and there is no evidence."""
    base, exponent = quantity.as_base_exp()
    if exponent != 2:
        return None
    terms = random_weights(base)
    are_normal = all(isinstance(x, Variable) and isinstance(x.law, Normal) and not x.parents for x in terms)
    if len(terms) == 2 and not problem.has_evidence and are_normal:
        return mean_of_product(problem, base, base, partial(tidy, ranges=problem.ranges))
    centre, base = base.as_independent(*variables_in(base), as_Add=True)
    law = marginal_given_parents(base) if isinstance(base, Variable) and not base.parents else None
    if problem.has_evidence or not isinstance(law, Family):
        return None
    if any(fact is None or not is_finite_throughout(fact) for fact in (law.mean(), law.variance())):
        return None
    if centre == 0:
        return mean_of_product(problem, base, base, partial(tidy, ranges=problem.ranges))
    mean, variance = problem.solve(MeanOf(base)), problem.solve(VarianceOf(base))
    line = chain(problem.head("E", quantity), problem.head("Var", base), variance.value)
    found = Derived(variance.value, lambda: [mean, variance, step("rules.centred_square", line)])
    return found if centre + mean.value == 0 else None


def power_of_normal(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """E(Xᵏ) for k > 2 through X = μ + σZ, if X is normal with a mean other than 0 and there is no evidence."""
    x, power = quantity.as_base_exp()
    if problem.has_evidence or not (power.is_Integer and 2 < power <= HIGHEST_POWER_OF_SUM):
        return None
    if not isinstance(x, Variable) or x.parents or not isinstance(law := x.law, Normal) or law.mu == 0:
        return None
    taken = {x.stem, *problem.taken_letters, *map(str, problem.names.values()), *map(str, law.free_symbols)}
    z = sp.Symbol(unused_name("ZUWYT", taken))
    weights = {k: comb(power, k) * law.mu ** (power - k) * law.sigma**k for k in range(0, power + 1, 2)}
    moments = {k: sp.factorial2(k - 1) for k in weights}
    value = sp.expand(sp.Add(*(weights[k] * moments[k] for k in weights)))
    heads = {k: applied("E", z**k) for k in weights if k}
    expanded = total([weights[0], *(show(weights[k]) * head for k, head in heads.items())])
    score = relation(z, "=", (problem.show(x) - law.mu) / law.sigma, "~", Normal.of(0, 1))
    lines = (
        *(chain(head, moments[k]) for k, head in heads.items()),
        chain(problem.head("E", quantity), applied("E", (show(law.mu) + law.sigma * z) ** power), expanded, value),
    )
    return Derived(value, lambda: [step("rules.normal_power", score, *lines)])


def family_mean(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    return by_family_formula(
        problem, quantity, lambda law: law.mean(), problem.head("E", quantity), "rules.family_mean"
    )


def family_variance(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    return by_family_formula(
        problem, quantity, lambda law: law.variance(), problem.head("Var", quantity), "rules.family_variance"
    )


def family_mgf(problem: Problem, quantity: sp.Expr, point: sp.Expr) -> Derived[sp.Expr] | None:
    head = MgfOf(quantity, at=[point]).head(problem)
    written = partial(where_finite, point=point)
    found = by_family_formula(problem, quantity, lambda law: law.mgf(point), head, "rules.family_mgf", written)
    if found and quantity.law.recognition and point.is_Symbol:
        line = chain(head, written(found.value))
        return Derived(found.value, lambda: [step("moments.pgf_stated", line, role=Role.STATED_FUNCTION)])
    return found


def mean_of_exponential(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """The mean of e^(tX), where the family of X states its moment generating function."""
    variables = variables_in(quantity)
    if len(variables) != 1 or not isinstance(quantity, sp.exp) or variables_in(point := quantity.exp / variables[0]):
        return None
    law = variables[0].law
    if isinstance(law, Exponential | Uniform) and point.is_number and not law.free_symbols:
        # Books integrate these directly.
        return None
    head = problem.head("E", quantity)
    found = by_family_formula(problem, variables[0], lambda law: law.mgf(point), head, "rules.family_mgf")
    if found is None or point.is_Symbol or not isinstance(law, Family):
        return found

    def working() -> list[Step]:
        t = sp.Symbol(unused_name("tsu", {symbol.name for symbol in problem.symbols_used([quantity])}), real=True)
        at_t, at_point = (MgfOf(*variables, at=[argument]).head(problem) for argument in (t, point))
        formula, links = where_finite(law.mgf(t), t), []
        if isinstance(law, Gamma) and law.rate.is_Rational and law.rate > 1 and is_negative(point):
            # Multiplied out, the power of the rate could not be recognised.
            rate = show(law.rate)
            formula = with_condition((rate / (rate - t)) ** law.shape, relation(t, "<", rate))
            links = [(rate / (rate + -point)) ** law.shape]
        general = chain(at_t, problem.head("E", sp.exp(t * variables[0])), formula)
        line = chain(head, at_point, *links, found.value)
        last = step("sequences.beyond_range", line, point=relation(t, "=", point))
        return [step("rules.family_mgf", general, law=law), last if found.value is sp.oo else therefore(line)]

    return Derived(found.value, working)


def ask_once_per_copy(
    problem: Problem,
    ask: Callable[[sp.Expr], Question[sp.Expr]],
    parts: Sequence[sp.Expr],
    solve: Callable[[Problem, Question[sp.Expr]], Derived[sp.Expr]] = Problem.solve,
) -> list[Derived[sp.Expr]]:
    """One question about each part, asked once for parts that are copies of one another."""
    found: dict[object, Derived[sp.Expr]] = {}
    keys = [moment_key(problem, [part]) for part in parts]
    first_with_formula: dict[object, tuple[Question[sp.Expr], Derived[sp.Expr]]] = {}
    for key, part in zip(keys, parts, strict=True):
        if key in found:
            continue
        question = ask(part)
        is_plain = not problem.has_evidence and all(point.is_Dummy for point in question.points)
        formula = _in_standard_letter(part) if is_plain else None
        if formula is not None and formula in first_with_formula:
            found[key] = _by_same_law(problem, question, *first_with_formula[formula])
        else:
            found[key] = solve(problem, question)
            first_with_formula[formula] = question, found[key]
    return [found[key] for key in keys]


def _in_standard_letter(part: sp.Basic) -> tuple[sp.Basic, ...] | None:
    """The part and its one variable's density in one letter, so that equal densities declared apart compare equal."""
    match variables_in(part):
        case [Variable(law=Density(dimension=1) as law, parents=[]) as variable]:
            return substituted(part, {variable: _LETTER}), law.density(_LETTER), law.support(_LETTER)
    return None


def _by_same_law(
    problem: Problem, question: Question[sp.Expr], earlier: Question[sp.Expr], answer: Derived[sp.Expr]
) -> Derived[sp.Expr]:
    (first,), (second,) = (variables_in(*asked.targets) for asked in (earlier, question))
    value = answer.value.xreplace(dict(zip(earlier.points, question.points, strict=True)))
    line = chain(question.head(problem), earlier.with_parts((*earlier.targets, *question.points)).head(problem), value)
    return answer.then(value, lambda: step("rules.same_density", line, first=first, second=second))


def linearity(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """The mean of a weighted sum, term by term, given any evidence. `Unsolved` if infinite means might cancel."""
    factors = sp.Mul.make_args(constant_and_random(quantity)[1])
    terms = weighted_terms(quantity, multiply=len(independent_groups(factors)) == 1)
    if list(terms.items()) == [(quantity, 1)] or not variables_in(*terms):
        return None
    random = [term for term in terms if term != 1]
    means = ask_once_per_copy(problem, MeanOf, random, nan_if_undefined)

    def added(parts: list[sp.Expr], ranges: Assumptions) -> sp.Expr:
        unbounded = [(term, part) for term, part in zip(random, parts, strict=True) if not is_finite_throughout(part)]
        if not unbounded:
            return tidy(sp.Add(*parts, terms.get(sp.S.One, 0)), ranges)
        result = sp.Add(*(part for _, part in unbounded))
        apart = not problem.has_evidence and len(independent_groups(t for t, _ in unbounded)) == len(unbounded)
        if result is sp.nan and len(unbounded) > 1 and not apart:
            raise NoMethod()
        return result

    scaled = [
        extended_product(terms[term], mean.value, problem.ranges) for term, mean in zip(random, means, strict=True)
    ]
    value = by_pieces(added, scaled, problem.ranges)

    def working() -> Iterator[Step | Derived[Any]]:
        yield from means
        moments = [(problem.head("E", term), mean.value) for term, mean in zip(random, means, strict=True)]
        head, expanded = problem.head("E", quantity), multiplied_out(problem, quantity, terms)
        yield linearity_step("rules.linearity", head, list(terms.values()), moments, value, expanded)

    return Derived(value, working)


def _separable_factors(problem: Problem, quantity: sp.Expr) -> Iterator[sp.Expr]:
    """The factors of a product, with s^(X + Y) and the indicator of `A and B` split into independent parts."""
    for factor in sp.Mul.make_args(quantity):
        base, exponent = factor.as_base_exp()
        if not variables_in(base):
            groups = independent_groups(weight * term for term, weight in weighted_terms(exponent).items())
            parts = [sp.Add(*group) for group in groups]
            # s^(X + Y) is s^X s^Y for a negative s only if the terms are whole, and for s = 0 if they are not negative.
            ranges = ranges_with_supports(problem, exponent)
            is_safe = (part.is_integer and (is_nonzero(base) or -1 not in ranges.signs(part)) for part in parts)
            apart = is_positive(base) or all(is_safe)
            yield from (base**part for part in parts) if apart else [factor]
        elif is_indicator(factor) and isinstance(factor.condition, sp.And):
            yield from (Choice(all_of(group), 1, 0) for group in independent_groups(factor.condition.args))
        else:
            yield factor


def independent_product(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """E(XY) = E(X) E(Y), if the quantity is a product of factors that share no draw and there is no evidence."""
    factors = [sp.Mul(*group) for group in independent_groups(_separable_factors(problem, quantity))]
    constant, factors = sp.Mul(*(f for f in factors if not variables_in(f))), [f for f in factors if variables_in(f)]
    if problem.has_evidence or not factors or (len(factors) < 2 and constant == 1):
        return None
    means = ask_once_per_copy(problem, MeanOf, factors, nan_if_undefined)

    def multiplied(parts: list[sp.Expr], ranges: Assumptions) -> sp.Expr:
        if all(map(is_finite_throughout, parts)):
            return tidy(constant * sp.Mul(*parts), ranges)
        # The mean of the modulus is infinite, so all turns on whether the product keeps one sign.
        signs = [ranges_with_supports(replace(problem, ranges=ranges), factor).signs(factor) for factor in factors]
        bounded = sp.Mul(constant, *filter(is_finite_throughout, parts))
        if all(not {1, -1} <= possible for possible in signs):
            return extended_product(
                bounded, sp.Mul(*(part for part in parts if not is_finite_throughout(part))), ranges
            )
        # A mean of zero shows that a factor is zero only if that factor keeps one sign.
        telling = (
            ranges.sign(m) or not {1, -1} <= s for m, s in zip(parts, signs, strict=True) if is_finite_throughout(m)
        )
        if sp.nan in parts and all(telling):
            return extended_product(bounded, sp.nan, ranges)
        raise NoMethod()

    value = by_pieces(multiplied, [mean.value for mean in means], problem.ranges)

    def working() -> Iterator[Step | Derived[Any]]:
        yield from means
        lead = [] if constant == 1 else [constant]
        formula = product([*lead, *abridged(problem.head("E", factor) for factor in factors)])
        numbers = [product([*lead, *abridged(mean.value for mean in means)])] if is_finite_throughout(value) else []
        rule = "rules.product" if len(factors) > 1 else "rules.linearity"
        yield step(rule, chain(problem.head("E", quantity), formula, *numbers, value))

    return Derived(value, working)


def power_of_sum(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """A whole power of a long independent sum, by the binomial theorem. Needs finite moments and no evidence."""
    base, exponent = quantity.as_base_exp()
    if problem.has_evidence or not (exponent.is_Integer and 1 < exponent <= HIGHEST_POWER_OF_SUM):
        return None
    groups = independent_groups(weight * term for term, weight in weighted_terms(base).items())
    if len(groups) < 2 or expanded_size(quantity) <= MOST_EXPANDED_TERMS:
        return None
    orders, parts = range(int(exponent) + 1), [sp.Add(*group) for group in groups]
    constant = sp.Add(*(part for part in parts if not variables_in(part)))
    columns = [
        ask_once_per_copy(problem, MeanOf, [part**order for part in parts if variables_in(part)], nan_if_undefined)
        for order in orders[1:]
    ]
    if not all(is_finite_throughout(moment.value) for column in columns for moment in column):
        return None
    moments = [constant**order for order in orders]
    for row in zip(*columns, strict=True):
        more = [sp.S.One, *(moment.value for moment in row)]
        moments = [sp.expand(sum(comb(n, k) * moments[k] * more[n - k] for k in range(n + 1))) for n in orders]
    value = tidy(moments[-1], problem.ranges)

    def working() -> Iterator[Step | Derived[Any]]:
        yield from (moment for column in columns for moment in column)
        lower = (chain(problem.head("E", base**n), moments[n]) for n in orders[1:-1])
        yield step("rules.power_of_sum", *lower, chain(problem.head("E", quantity), value))

    return Derived(value, working)
