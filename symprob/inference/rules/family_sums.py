"""Closure of families: a sum of independent normal, Poisson or similar variables is one variable of that family."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, starmap

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import Formula, Name, abridged, name_of, quotient, relation, total
from symprob.derivation.steps import Derived, Role, Step, derived_by, step
from symprob.exact.constants import is_number, is_positive
from symprob.exact.logic import compare, substituted
from symprob.exact.names import unused_name
from symprob.exact.tidy import tidy
from symprob.families.bounded import Beta
from symprob.families.discrete import Binomial, Geometric, NegativeBinomial, Pascal, Poisson
from symprob.families.distribution import Distribution, Family
from symprob.families.half_line import Exponential, Gamma
from symprob.families.vectors import Dirichlet, Multinomial
from symprob.families.whole_line import Normal
from symprob.inference.rules.closure_steps import closure_step, normal_moments, normal_sum_steps
from symprob.inference.rules.linear_combinations import (
    Weights,
    linear_form,
    random_weights,
    weighted_terms,
    written_combination,
)
from symprob.inference.rules.model_structure import distributed_as, marginal_given_parents, parents_in
from symprob.inference.rules.reductions import Reduction, fixed_steps
from symprob.model.problem import Problem
from symprob.model.variables import Variable, draw, variables_in
from symprob.thresholds.rules import MOST_SUMMANDS_IN_FULL


@dataclass(frozen=True)
class _FamilySum:
    """The sum of `weight * variable` is `shift` plus a variable with this law."""

    weights: Weights
    law: Distribution
    shift: sp.Expr = sp.S.Zero

    @property
    def expression(self) -> sp.Expr:
        return sp.Add(*(weight * variable for variable, weight in self.weights.items()), -self.shift)


def _weights_by_form(expressions: tuple[sp.Basic, ...]) -> dict[Variable, dict[int, sp.Expr]]:
    """For each variable, its weight in each of the linear forms where it occurs."""
    uses: dict[Variable, dict[int, sp.Expr]] = {}
    pending, seen = list(expressions), set()
    while pending:
        node = pending.pop()
        if node in seen:
            continue
        seen.add(node)
        if not isinstance(node, sp.Expr | Relational):
            pending += node.args
            continue
        weights, others = linear_form(node.lhs - node.rhs if isinstance(node, Relational) else node)
        for variable, weight in weights.items():
            uses.setdefault(variable, {})[len(seen)] = weight
        pending += [part for other in others for part in _operands(other)]
    return uses


def _operands(node: sp.Basic) -> tuple[sp.Basic, ...]:
    """Its arguments; that of a modulus, whose sign sympy chooses, with its earliest variable added."""
    weights = random_weights(node.args[0]) if isinstance(node, sp.Abs) else {}
    return (-node.args[0],) if next(iter(weights.values()), sp.S.One).could_extract_minus_sign() else node.args


def _proportional_groups(problem: Problem, targets: tuple[sp.Basic, ...]) -> Iterator[Weights]:
    """Sets of variables that occur only through one weighted sum."""
    parents = parents_in(problem.variables(*targets))
    groups: dict[object, Weights] = {}
    for variable, uses in sorted(
        _weights_by_form((*targets, problem.condition)).items(), key=lambda item: item[0].serial
    ):
        first = next(iter(uses.values()))
        if variable not in parents and problem.ranges.sign(first):
            proportions = frozenset((form, weight / first) for form, weight in uses.items())
            groups.setdefault(proportions, {})[variable] = first
    return iter(groups.values())


def _summand(variable: Variable, weight: sp.Expr, failures: bool = False) -> _FamilySum | None:
    """One weighted variable as a shift plus a law that is closed under addition.

    -Binomial(n, p) is Binomial(n, 1 - p) - n. Among counts of `failures`, a geometric variable is 1 plus such a count.
    """
    law = variable.law
    if not isinstance(law, Family):
        return None
    if weight == -1 and isinstance(law, Binomial):
        return _FamilySum({variable: weight}, Binomial.of(law.n, 1 - law.p), -law.n)
    if weight != 1:
        scaled = law.affine(weight, sp.S.Zero)
        return _FamilySum({variable: weight}, scaled) if scaled else None
    if isinstance(law, Geometric) and failures:
        return _FamilySum({variable: weight}, NegativeBinomial.of(1, law.p), sp.S.One)
    return _FamilySum({variable: weight}, Pascal.of(1, law.p) if isinstance(law, Geometric) else law)


def _sum_in_family(weights: Weights) -> _FamilySum | None:
    """As many of the terms as can be added to the first within its family."""
    (lead, unit), *rest = weights.items()
    failures = any(isinstance(variable.law, NegativeBinomial) for variable in weights)
    if (first := _summand(lead, sp.S.One, failures)) is None:
        return _sum_of_components(lead, {v: w / unit for v, w in weights.items() if v in lead.siblings})
    # A normal combination keeps the weights that it was given, unless they only share a sign or a symbol.
    is_normal = isinstance(lead.law, Normal)
    ratios = (weight / unit for _, weight in rest)
    keeps_weights = is_positive(unit) or (is_normal and not all(is_number(r) and is_positive(r) for r in ratios))
    if keeps_weights and not lead.law.discrete and (scaled := _summand(lead, unit)):
        first, unit = scaled, sp.S.One
    used, law, shift = dict(first.weights), first.law, first.shift
    for variable, weight in rest:
        term = _summand(variable, weight / unit, failures)
        if term and not variables_in(term.shift) and (larger := law.plus(term.law)):
            used[variable], law, shift = weight / unit, larger, shift + term.shift
    return _FamilySum(used, law, shift) if len(used) > 1 else None


def _sum_of_components(lead: Variable, weights: Weights) -> _FamilySum | None:
    """The total of some components of one joint draw."""
    law, places = lead.law, [variable.position for variable in weights]
    if len(lead.siblings) == 1 or len(places) == law.dimension or any(weight != 1 for weight in weights.values()):
        return None
    if isinstance(law, Multinomial):
        return _FamilySum(weights, Binomial.of(law.n, sp.Add(*(law.chances[place] for place in places))))
    if isinstance(law, Dirichlet):
        share = sp.Add(*(law.weights[place] for place in places))
        return _FamilySum(weights, Beta.of(share, sp.Add(*law.weights) - share))
    marginal = marginal_given_parents(lead) if len(places) == 1 else None
    return _FamilySum(weights, marginal) if marginal else None


def unused_letter(problem: Problem, targets: tuple[sp.Basic, ...], stems: str = "STWVZUQ") -> str:
    """A letter that the question does not use."""
    symbols = *problem.symbols_used(targets), *problem.variables(*targets)
    taken = {symbol.stem if isinstance(symbol, Variable) else symbol.name for symbol in symbols}
    taken |= {node.name for written in problem.names.values() for node in written.walk() if isinstance(node, Name)}
    return unused_name(stems or "S", taken.union(problem.taken_letters))


def new_variable(problem: Problem, targets: tuple[sp.Basic, ...], law: Distribution, stems: str) -> Variable:
    """A variable with this law, under a letter that the question does not use."""
    return draw(law, [(unused_letter(problem, targets, stems), None)])[0]


def _written_sum(problem: Problem, expression: sp.Expr) -> Formula:
    if expression in problem.names or len(expression.args) <= MOST_SUMMANDS_IN_FULL:
        return problem.show(expression)
    weights = weighted_terms(expression)
    runs = [(weight, list(run)) for (weight, _), run in groupby(weights, lambda v: (weights[v], getattr(v, "stem", 1)))]
    sums = [None if run == [1] else total(abridged(run)) for _, run in runs]
    return written_combination([weight for weight, _ in runs], sums)


def replace_family_sum(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """A sum that stays in a family becomes one variable, if its terms occur nowhere else and there is no sample."""
    if problem.samples:
        return None
    involved = set(problem.variables(*targets))
    for weights in _proportional_groups(problem, targets):
        if (mean := _named_normal_mean(problem, weights)) is not None:
            return _replace_sum(problem, targets, mean)
        tried: set[tuple[Distribution, sp.Expr]] = set()
        terms = list(weights.items())
        for place, (lead, weight) in enumerate(terms):
            found = None if (lead.law, weight) in tried else _sum_in_family(dict(terms[place:]))
            if found and involved.intersection(lead.siblings) <= set(found.weights):
                return _replace_sum(problem, targets, _with_constant_term(problem, targets, found))
            tried.add((lead.law, weight))
    return None


def _with_constant_term(problem: Problem, targets: tuple[sp.Basic, ...], found: _FamilySum) -> _FamilySum:
    """A normal sum together with the number that the question adds to it, as in Z = 2X − Y + 3."""
    if not isinstance(found.law, Normal) or len(found.weights) < 2:
        return found
    named = (whole for whole in problem.names if whole.is_Add and sp.Tuple(*targets).has(whole))
    for whole in (*(target for target in targets if target.is_Add), *named):
        if (constant := whole - found.expression).is_number and (law := found.law.affine(sp.S.One, constant)):
            return _FamilySum(found.weights, law, -constant) if constant else found
    return found


def _named_normal_mean(problem: Problem, weights: Weights) -> _FamilySum | None:
    """The mean X̄ of a normal sample, if the question names it and the weighted sum holds a multiple of it."""
    for (_, _, law), run in groupby(weights, lambda x: (x.stem, weights[x], x.law)):
        sample = list(run)
        if isinstance(law, Normal) and sample[1:] and _stem_named(problem.names.get(sp.Add(*sample) / len(sample))):
            return _sum_in_family(dict.fromkeys(sample, sp.Rational(1, len(sample))))
    return None


def _stem_named(written: Formula | None) -> str | None:
    """The name to give a new variable so that it prints as `written`, if that is a plain name or a mean such as X̄."""
    if (name := name_of(written)) is None or name.index or name.accent not in ("", "bar"):
        return None
    return name.name + "\N{COMBINING MACRON}" if name.accent else name.name


def _replace_sum(problem: Problem, targets: tuple[sp.Basic, ...], found: _FamilySum) -> Reduction:
    """The question with one new variable in place of the sum, under the user's name for that if it has one."""
    (lead, unit), *rest = found.weights.items()
    expression, named = found.expression, _stem_named(problem.names.get(found.expression))
    place = lead.stem, lead.index
    if rest:
        is_mean = set(found.weights.values()) == {sp.Rational(1, len(found.weights))}
        # Beside sample means, S is a sample's deviation.
        of_means = any(term.stem.endswith("\N{COMBINING MACRON}") for term in found.weights)
        stems = "MWVUT" if is_mean else "UWTVZ" if of_means else "STWVZUQ"
        place = named or unused_letter(problem, targets, stems), None
    if isinstance(found.law, Normal) and found.law.free_symbols:
        mean, variance = (tidy(moment, problem.ranges) for moment in (found.law.mean(), found.law.variance()))
        found = replace(found, law=Normal(mean, variance=variance))
    elif isinstance(found.law, Poisson):
        found = replace(found, law=Poisson.of(tidy(found.law.rate, problem.ranges)))
    (variable,) = draw(found.law, [place])
    values = {lead: (variable + found.shift) / unit} | {other: sp.S.Zero for other, _ in rest}
    condition, *restated = (_with_sum_named(part, values, variable) for part in (problem.condition, *targets))
    simpler = replace(problem, condition=condition)
    # A sum that is the whole question needs no letter.
    is_whole = bool(rest) and not named and targets == (expression,) and len(found.weights) <= MOST_SUMMANDS_IN_FULL
    name = problem.show(expression) if is_whole else variable
    if is_whole:
        simpler = replace(simpler, names={**problem.names, variable: name})

    def working() -> Iterator[Step]:
        sides = (variable, "=", _written_sum(problem, expression)) if rest and not named and not is_whole else (name,)
        line = distributed_as(problem, found.law, *sides)
        if len(lead.siblings) > 1:
            yield step("rules.components" if rest else "rules.marginal", line)
        elif isinstance(found.law, Normal):
            yield from normal_sum_steps(problem, name, sides[-1], found.weights, found.law, -found.shift)
        elif found.shift:
            yield step("rules.reflected" if isinstance(found.law, Binomial) else "rules.failures", line)
        else:
            summands = [term.law for term in starmap(_summand, found.weights.items()) if term]
            yield closure_step(problem, sides, summands, found.law)

    return Reduction(simpler, tuple(restated), working)


def _with_sum_named(part: sp.Basic, values: Weights, name: Variable) -> sp.Basic:
    """The part with the values put in; a comparison that is linear in the named sum has that alone on its left."""
    changes: dict[sp.Basic, sp.Basic] = dict(values)
    for edge in part.atoms(Relational) if isinstance(name.law, Normal) else ():
        weights, others = linear_form(substituted(edge.lhs - edge.rhs, values))
        if weights.keys() == {name} and not variables_in(*others) and sp.cancel(weights[name]) == 1:
            changes[edge] = compare(name, edge.rel_op, -sp.Add(*others))
    return substituted(part, changes)


def affine_family_law(problem: Problem, quantities: tuple[sp.Expr, ...]) -> Derived[Distribution] | None:
    """The law of aX + b, if X has a family and no random parameter, a is not 0, and there is no evidence."""
    quantity = quantities[0]
    weights, others = linear_form(quantity)
    if problem.has_evidence or len(quantities) > 1 or len(weights) != 1 or variables_in(*others):
        return None
    ((variable, scale),), shift = weights.items(), sp.Add(*others)
    if variable.parents or not isinstance(variable.law, Family) or 0 in problem.ranges.signs(scale):
        return None
    if quantity == variable:
        said = step("rules.declared", distributed_as(problem, variable.law, problem.show(variable)), role=Role.SUMMARY)
        return derived_by(variable.law, [said])
    if (law := variable.law.affine(scale, shift)) is None:
        return None
    if law.free_symbols:
        law = law.with_parameters(tuple(tidy(problem.ranges.refined(part), problem.ranges) for part in law.parameters))
    moments = normal_moments(problem, quantity, weights, law, shift)
    rule, words = "rules.normal_affine" if isinstance(law, Normal) else "rules.affine", {}
    if isinstance(law, Exponential | Gamma) and isinstance(variable.law, Exponential | Gamma):
        rate = relation(quotient(variable.law.rate, scale), "=", law.rate)
        is_worked_out = variable.law.rate == sp.numer(law.rate) and scale == sp.denom(law.rate)
        rule = "rules.scaled"
        words = {"variable": problem.show(variable), "scale": scale, "rate": law.rate if is_worked_out else rate}
    steps = [step(rule, *moments, distributed_as(problem, law, problem.show(quantity)), **words)]
    if isinstance(law, Gamma) and law.rate == sp.S.Half and (tabulated := law.as_chi_squared()):
        named = distributed_as(problem, tabulated, problem.show(quantity))
        steps.append(step("rules.gamma_is_chi_squared", named))
    return Derived(law, fixed_steps(*steps))
