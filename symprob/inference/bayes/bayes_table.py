"""Bayes' table for parameters with finitely many values; the other parameters get a posterior in each case."""

from collections.abc import Iterator
from math import prod
from typing import Any, NamedTuple

import sympy as sp

from symprob.derivation.formula import (
    Formula,
    Name,
    Operator,
    abridged,
    applied,
    listed,
    quotient,
    relation,
    rounded_decimal,
    show,
    total,
)
from symprob.derivation.steps import Derived, Role, Step, chain, grid, step
from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import is_number
from symprob.exact.logic import Choice
from symprob.exact.tidy import tidy, usual_share
from symprob.exact.zeros import equations_of
from symprob.families.distribution import Distribution, Outcomes
from symprob.families.listed_laws import Draw, Switch, Table
from symprob.inference.bayes.belief import Block, Posterior, PriorAndLikelihood
from symprob.inference.bayes.chain_rule import posterior_by_chain_rule
from symprob.inference.rules.model_structure import urn_sequences
from symprob.model.likelihood.opening_lines import likelihood_name
from symprob.model.variables import coordinates, variables_in
from symprob.thresholds.rules import (
    LONGEST_NORMALISING_CONSTANT,
    MOST_POSTERIOR_COMPONENTS,
    MOST_POSTERIOR_ROWS,
    MOST_PRIOR_VALUES,
    POSTERIOR_DIGITS,
    WORKED_CASES,
)


class _Case(NamedTuple):
    """A value of the finite block, that event as written, and the posterior of the other parameters given it."""

    point: sp.Basic
    event: Formula
    rest: Posterior


def find_posterior(belief: PriorAndLikelihood, *, weighed: bool = False) -> Posterior | None:
    """The posterior, or None if the data are impossible. Its weight is right only if it is asked to be `weighed`."""
    if belief.support is sp.false or belief.likelihood == 0:
        return None
    finite = {block: outcomes for block, law in belief.priors.items() if (outcomes := _prior_outcomes(law)) is not None}
    if prod(map(len, finite.values())) > MOST_PRIOR_VALUES:
        raise Unsolved("bayes.too_many_values", limit=MOST_PRIOR_VALUES)
    return (
        _posterior_by_cases(belief, *next(iter(finite.items()))) if finite else posterior_by_chain_rule(belief, weighed)
    )


def _prior_outcomes(law: Distribution) -> Outcomes | None:
    if isinstance(law, Draw) and law.draws > 1:
        if len(law.values) ** law.draws > MOST_PRIOR_VALUES:
            raise Unsolved("bayes.too_many_values", limit=MOST_PRIOR_VALUES)
        outcomes: Outcomes | None = urn_sequences(law, law.draws)
    else:
        size = law.bounds()[1] - law.bounds()[0]
        outcomes = None if size.is_Integer and size > MOST_PRIOR_VALUES else law.outcomes()
    return None if outcomes is None or variables_in(*(point for point, _ in outcomes)) else outcomes


def _posterior_by_cases(belief: PriorAndLikelihood, block: Block, outcomes: Outcomes) -> Posterior | None:
    name = listed(block, "()") if len(block) > 1 else show(block[0])
    cases = []
    for point, chance in outcomes:
        event = relation(name, "=", point)
        if found := find_posterior(belief.at(block, point, chance, event), weighed=True):
            cases.append(_Case(point, event, found))
    if not cases:
        return None
    first = cases[0].rest
    alike = all(list(case.rest.laws) == list(first.laws) and case.rest.determined == first.determined for case in cases)
    too_many = first.laws and len(cases) > MOST_POSTERIOR_COMPONENTS
    if not alike or too_many or any(case.rest.provisos for case in cases):
        raise Unsolved("bayes.cases", parameter=name)
    weight = tidy(sp.Add(*(case.rest.weight for case in cases)), belief.ranges)
    chances = _shares([case.rest.weight for case in cases], weight, belief.ranges)
    table = Table.__new__(Table).with_parameters((sp.Tuple(*(case.point for case in cases)), sp.Tuple(*chances)))
    laws = {block: table} | {other: _law_by_case(block, other, cases) for other in first.laws}

    def working() -> Iterator[Step | Derived[Any]]:
        for _, event, found in cases[:WORKED_CASES] if first.laws else ():
            yield from (step("bayes.case", case=event), found.working) if found.working.steps else ()
        if len(outcomes) > 1 or belief.priors.keys() != {block}:
            yield from _bayes_table_steps(belief, name, dict(outcomes), cases, chances, weight)

    return Posterior(laws, weight, Derived(None, working), (), first.determined)


def _shares(weights: list[sp.Expr], whole: sp.Expr, ranges: Assumptions) -> list[sp.Expr]:
    """Each weight over the whole. A sum of irrational numbers stays as the one denominator of them all."""
    sums = [factor for factor in sp.Mul.make_args(whole) if factor.is_Add]
    if len(sums) == 1 and is_number(whole):
        content, denominator = sums[0].primitive()
        scale = whole / sums[0] * content
        return [usual_share(weight / scale / denominator) for weight in weights]
    return [tidy(weight / whole, ranges) for weight in weights]


def _bayes_table_steps(
    belief: PriorAndLikelihood,
    name: Formula,
    priors: dict[sp.Basic, sp.Expr],
    cases: list[_Case],
    chances: list[sp.Expr],
    whole: sp.Expr,
) -> Iterator[Step]:
    weights = [case.rest.weight for case in cases]
    digits = [rounded_decimal(whole, POSTERIOR_DIGITS)] if is_number(whole) and not whole.is_Rational else []
    line = chain(Operator("sum", Name("w")), total(abridged(weights)), *(digits or [whole]))
    yield step("bayes.weights", line, parameter=name, role=Role.TABLE_TOTAL)
    if len(cases) > MOST_POSTERIOR_ROWS:
        first = applied("P", cases[0].event, given=belief.given)
        yield step("bayes.table", chain(first, quotient(weights[0], whole), chances[0]))
        return
    plain = not variables_in(*priors.values())
    rows = []
    for case, weight, chance in zip(cases, weights, chances, strict=True):
        prior = priors[case.point]
        prior_and_likelihood = [prior, tidy(weight / prior, belief.ranges)] if plain else []
        rows.append([case.point, *prior_and_likelihood, weight, _written_share(chance)])
    letter = Name("pi" if all(v.name.islower() and not v.labels for v in belief.variables) else "P")
    factors = [applied(letter, name), _likelihood_heading(belief, name)] if plain else []
    yield step("bayes.table", grid([name, *factors, Name("w"), applied(letter, name, given=belief.given)], rows))


def _written_share(chance: sp.Expr) -> Formula:
    """A posterior probability. An irrational one has its digits, after its exact form if that is short."""
    if not is_number(chance) or chance.is_Rational:
        return show(chance)
    digits = rounded_decimal(chance, POSTERIOR_DIGITS)
    return relation(chance, "approx", digits) if sp.count_ops(chance) <= LONGEST_NORMALISING_CONSTANT else digits


def _likelihood_heading(belief: PriorAndLikelihood, name: Formula) -> Formula:
    """The formula that the column holds, if it is short, since it may lack the constant factor of L."""
    formula = belief.likelihood
    is_short = sp.count_ops(formula) <= LONGEST_NORMALISING_CONSTANT and not formula.has(Choice, sp.Piecewise)
    head = applied(likelihood_name(belief.variables), name)
    if is_short and formula.args and len(belief.variables) == 1 and not belief.is_case:
        return relation(head, "propto", belief.show(formula))
    return head


def _law_by_case(block: Block, other: Block, cases: list[_Case]) -> Distribution:
    """The law of a later block, as a choice on the values of this one."""
    law = cases[-1].rest.laws[other]
    for point, _, rest in reversed(cases[:-1]):
        if rest.laws[other] != law:
            law = Switch(equations_of(coordinates(block, point)), rest.laws[other], law)
    return law
