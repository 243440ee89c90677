"""Moments and generating functions from the formulas that a family states."""

from collections.abc import Callable, Iterator
from functools import partial
from math import comb
from typing import Any

import sympy as sp

from symprob.derivation.formula import (
    Formula,
    Name,
    Value,
    applied,
    filled_in,
    phrase,
    product,
    relation,
    show,
    total,
    with_condition,
)
from symprob.derivation.steps import Chain, Derived, Role, Step, chain, derived_by, step, therefore
from symprob.exact.infinities import NOT_FINITE, is_finite_throughout
from symprob.exact.logic import substituted
from symprob.exact.names import unused_name
from symprob.exact.tidy import tidy
from symprob.families.bounded import Uniform
from symprob.families.distribution import USUAL_LETTERS, Distribution, Family
from symprob.families.half_line import Exponential, Gamma
from symprob.families.whole_line import Normal
from symprob.inference.rules.linear_combinations import random_weights, written_combination
from symprob.inference.rules.model_structure import distributed_as, marginal_given_parents
from symprob.inference.rules.moment_identities import mean_of_product
from symprob.model.moment_questions import (
    MeanOf,
    MgfOf,
    VarianceOf,
    as_range_of,
    finite_formula,
    finite_piece,
    where_finite,
)
from symprob.model.problem import Problem
from symprob.model.variables import Variable, symbols_in, variables_in
from symprob.thresholds.rules import HIGHEST_POWER_OF_SUM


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
    filled = sum(letter in formula.free_symbols and n.is_number for letter, n in zip(letters, numbers, strict=True))
    if law.free_symbols and filled < 2:
        # With fewer than two numbers there is no arithmetic to show.
        return []
    return [Value(formula, dict(zip(letters, map(show, numbers), strict=True)))]


def _in_usual_letters(problem: Problem, variable: Variable, law: Family) -> Family | None:
    """The family of a law with numbers for parameters, in a book's letters, if those mean nothing else here."""
    keywords = {law.keywords[keyword][0]: keyword for keyword in law.spelt}
    names = [USUAL_LETTERS.get(keywords.get(parameter.name, parameter.name)) for parameter in law.declared]
    taken = {symbol.name for symbol in problem.symbols_used([variable]) | symbols_in(*problem.ranges.conditions)}
    taken |= {node.name for node in problem.show(variable).walk() if isinstance(node, Name)}
    # The prior of a rate λ or Λ has a rate of its own, which books call β.
    names = ["beta" if name == "lambda" and taken & {"lambda", "Lambda"} else name for name in names]
    if law.free_symbols or isinstance(law, Normal) or None in names or taken.intersection(names):
        return None
    letters = tuple(sp.Symbol(name, positive=True) for name in names)
    # A keyword such as `scale` always gives the last parameter.
    if law.spelt:
        return type(law)(*letters[:-1], **dict.fromkeys(law.spelt, letters[-1]))
    return law.with_parameters(letters)


def law_in_words(law: Distribution | None) -> Formula | None:
    """The law by its parameters' names, if books have no symbol for it that shows which are meant."""
    if isinstance(law, Exponential) and law.spelt:
        return phrase("rules.exponential_law", mean=law.mean())
    if isinstance(law, Gamma):
        key, size = ("render.with_scale", 1 / law.rate) if law.spelt else ("render.with_rate", law.rate)
        return phrase("rules.gamma_law", shape=law.shape, size=phrase(key, value=size))
    return None


def _general_formula_step(
    problem: Problem, variable: Variable, law: Family, fact: Callable[[Distribution], Any], line: Chain
) -> Step | None:
    """The line with a finite value, after the family's formula in a book's letters; None if there is no plain one."""
    if (general := _in_usual_letters(problem, variable, law)) is None:
        return None
    # The first case is the one in which the moment is finite.
    formula, when = whole.args[0] if isinstance(whole := fact(general), sp.Piecewise) else (whole, sp.true)
    if not is_finite_throughout(formula) or formula.has(sp.Piecewise) or (law.spelt and formula.is_Symbol):
        return None
    stated, model = relation(line.head, "=", formula), distributed_as(problem, general, problem.show(variable))
    if points := when.free_symbols - general.free_symbols:
        stated, when = with_condition(stated, as_range_of(points.pop(), when)), sp.true
    if words := law_in_words(general):
        return step("rules.formula_for_law", line, law=words, formula=with_condition(stated, when))
    return step("rules.family_formula", line, model=with_condition(model, when), formula=stated)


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
        if value not in NOT_FINITE and (said := _general_formula_step(problem, quantity, law, fact, line)):
            yield said
        elif law.spelt.get("mean") == value:
            yield step("rules.stated_mean", line)
        else:
            yield step(rule, line, law=law_in_words(law) or law)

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
    weights = {k: comb(power, k) * law.mu ** (power - k) * law.sigma**k for k in range(power + 1)}
    even = {k: sp.factorial2(k - 1) for k in weights if k % 2 == 0}
    value = sp.expand(sp.Add(*(weights[k] * even[k] for k in even)))
    heads = {k: applied("E", z**k) for k in weights if k}
    links = (
        applied("E", (show(law.mu) + law.sigma * z) ** power),
        written_combination([*weights.values()], [None, *heads.values()]),
        written_combination([weights[k] * even[k] for k in even], [None] * len(even)),
    )
    lines: tuple[Formula | Chain, ...] = (
        relation(z, "=", (problem.show(x) - law.mu) / law.sigma, "~", Normal.of(0, 1)),
        *(chain(heads[k], 0) for k in heads if k not in even),
        chain(heads[2], applied("Var", z), 1),
    )
    higher = [
        step("rules.normal_even_moments", chain(heads[k], product(range(1, k, 2)), even[k])) for k in even if k > 2
    ]
    expanded = step("rules.normal_power", chain(problem.head("E", quantity), *links, value))
    return derived_by(value, [step("rules.normal_odd_moments", *lines), *higher, expanded])


def family_mean(problem: Problem, x: sp.Expr) -> Derived[sp.Expr] | None:
    return by_family_formula(problem, x, lambda law: law.mean(), problem.head("E", x), "rules.family_mean")


def family_variance(problem: Problem, x: sp.Expr) -> Derived[sp.Expr] | None:
    return by_family_formula(problem, x, lambda law: law.variance(), problem.head("Var", x), "rules.family_variance")


def _gamma_mgf_as_power(law: Distribution | None, t: sp.Expr) -> Formula | None:
    """(λ/(λ − t))^α, where the power of the rate would otherwise be multiplied out past recognition."""
    if not (isinstance(law, Gamma) and law.rate.is_Rational and law.rate.p > 1 and law.shape.is_Integer):
        return None
    above, below = law.rate.as_numer_denom()
    return (show(above) / total([above, -below * t])) ** law.shape if law.shape > 1 else None


def family_mgf(problem: Problem, quantity: sp.Expr, point: sp.Expr) -> Derived[sp.Expr] | None:
    head = MgfOf(quantity, at=[point]).head(problem)

    def written(value: sp.Expr) -> Formula:
        if point.is_Symbol and (piece := finite_piece(value)) and (power := _gamma_mgf_as_power(quantity.law, point)):
            return with_condition(power, as_range_of(point, piece[1]))
        return where_finite(value, point)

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

    def working() -> Iterator[Step | Derived[sp.Expr]]:
        t = sp.Symbol(unused_name("tsu", {symbol.name for symbol in problem.symbols_used([quantity])}), real=True)
        yield (general := family_mgf(problem, variables[0], t) or found)
        there = _gamma_mgf_as_power(law, point) or filled_in(finite_formula(general.value), {t: point})
        links = [there] if found.value.is_Rational else []
        line = chain(head, MgfOf(*variables, at=[point]).head(problem), *links, found.value)
        is_beyond = found.value is sp.oo
        yield step("sequences.beyond_range", line, point=relation(t, "=", point)) if is_beyond else therefore(line)

    return Derived(found.value, working)
