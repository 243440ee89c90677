"""A question is undefined if, with positive probability, a part of it as typed has no real value.

This is decided before any solver is asked, so solvers may cancel freely.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from symprob.derivation.domain import EVERYWHERE, Domain, Exclusion, domain_of
from symprob.derivation.steps import Derived, Step, step
from symprob.errors import ImpossibleEvidence, NoMethod, Undefined, Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import disjoint_conjunctions, resolve_branches
from symprob.exact.cases import flat_piecewise
from symprob.exact.logic import all_of, any_of, compare, conjuncts, substituted
from symprob.exact.zeros import zero_condition
from symprob.inference.null_events import NullEvents, continuous_observations
from symprob.inference.prior_restriction import solve_given_valid_laws
from symprob.model.law_questions import DistributionOf, ProbabilityOf
from symprob.model.problem import Claim, Problem
from symprob.model.variables import ancestry, descendants, has_finite_support, variables_in
from symprob.thresholds.model import MOST_EXCLUSIONS_WEIGHED_SINGLY, NULL_EVENT_GUARDS

Solver = Callable[[Claim], Derived[Any]]


@dataclass(frozen=True)
class _Risk:
    """An exclusion that has positive probability, `unless` the symbols meet a condition."""

    exclusion: Exclusion
    unless: sp.Basic

    def error(self, problem: Problem) -> Undefined:
        words = {"part": self.exclusion.part, "where": problem.show(self.exclusion.where)}
        if self.unless is not sp.false:
            return Undefined("domain.excluded_unless", unless=self.unless, **words)
        return Undefined("domain.excluded" if variables_in(self.exclusion.where) else "domain.constant", **words)


def solve_where_defined(claim: Claim, solve: Solver) -> Derived[Any]:
    """`solve` of the question, for those values of the symbols at which it is almost surely defined."""
    problem, risks = claim.problem, []
    for risk in _risks(claim):
        if risk.unless is sp.false:
            raise risk.error(problem)
        if risk.unless is not sp.true:
            risks.append(risk)
    if not risks:
        return solve(claim)
    safe = list(disjoint_conjunctions(all_of(risk.unless for risk in risks), problem.ranges))
    try:
        return _solve_in_safe_regions(claim, solve, safe, risks)
    except Unsolved:
        # Special values do not hold back the verdict on all the others, which names them.
        if all(any(isinstance(part, sp.Eq) for part in region) for region in safe):
            raise risks[0].error(problem) from None
        raise


def require_defined(problem: Problem, exclusions: Sequence[Exclusion]) -> None:
    """Raise `Undefined` if one of the exclusions has positive probability for all but special values of the symbols."""
    null = NullEvents(problem)
    for exclusion in exclusions:
        if not null.includes(exclusion.where, exclusion.guard):
            risk = _risk(problem, exclusion, exclusion.event, [])
            if risk.unless is sp.false:
                raise risk.error(problem)
            if risk.unless is not sp.true:
                raise Unsolved("domain.depends", part=exclusion.part, unless=risk.unless)


def _risks(claim: Claim) -> Iterator[_Risk]:
    """The exclusions of the laws, then of the evidence, then of what is asked, since each relies on those before."""
    problem, domains = claim.problem, claim.domains
    involved = (*claim.targets, *claim.children, problem.condition)
    # Evidence cannot give weight to an event that had none, except by fixing a variable that has a density.
    prior = problem.unconditioned.given(*continuous_observations(problem.condition))
    for exclusion in _doubtful_exclusions(prior, domain_of(domains.laws.values())):
        # Neither the range of a parameter that has no value, nor what was seen of its variable, can guard it.
        variables = problem.variables(*involved)
        affected = descendants((v for v, own in domains.laws.items() if exclusion.where in own.conditions()), variables)
        seen = all_of(part for part in conjuncts(problem.condition) if affected.isdisjoint(variables_in(part)))
        unaffected = replace(
            problem, condition=seen, samples=tuple(s for s in problem.samples if s.variable not in affected)
        )
        yield _risk(unaffected, exclusion, exclusion.event, [v for v in variables if v not in affected])
    for exclusion in _doubtful_exclusions(prior, domains.given):
        # The rest of the evidence is given, since it may have probability zero.
        yield _risk(replace(problem, condition=exclusion.guard), exclusion, exclusion.where, involved)
    for exclusion in _doubtful_exclusions(problem, domains.asked):
        yield _risk(problem, exclusion, exclusion.event, involved)


def _doubtful_exclusions(problem: Problem, domain: Domain) -> list[Exclusion]:
    """The exclusions that are not plainly of probability zero."""
    if domain is EVERYWHERE:
        return []
    null = NullEvents(problem)
    conditions = {where for where in domain.conditions() if not null.includes(where)}
    if not conditions:
        return []
    left = [each for each in domain.exclusions() if each.where in conditions]
    left = [each for each in left if not null.includes(each.where, all_of(each.guards[-NULL_EVENT_GUARDS:]))]
    return [] if len(left) > MOST_EXCLUSIONS_WEIGHED_SINGLY and _none_happens(problem, left) else left


def _none_happens(problem: Problem, exclusions: list[Exclusion]) -> bool:
    """Whether one pass over a finite model shows that all the exclusions have probability zero."""
    variables = ancestry(variables_in(*(part for each in exclusions for part in (each.where, *each.guards))))
    if not all(has_finite_support(variable.law) for variable in variables):
        return False
    union = any_of(each.event for each in exclusions)
    try:
        return bool(problem.unconditioned.solve(ProbabilityOf(union)).value == 0)
    except (Undefined, Unsolved):
        return False


def _risk(problem: Problem, exclusion: Exclusion, event: sp.Basic, involved: Sequence[sp.Basic]) -> _Risk:
    """For which values of the symbols the event has probability zero, with the priors of the `involved` restricted."""

    def unless(valid: Problem) -> Derived[sp.Basic]:
        if NullEvents(valid).includes(exclusion.where, exclusion.guard):
            return Derived(sp.true)
        chance = valid.solve(ProbabilityOf(valid.ranges.reduced(event))).value
        return Derived(_where_probability_is_zero(chance, valid.ranges))

    try:
        return _Risk(exclusion, solve_given_valid_laws(problem, [event, *involved], unless).value)
    except ImpossibleEvidence:
        return _Risk(exclusion, sp.true)
    except Unsolved as error:
        raise Unsolved("domain.undecided", part=exclusion.part, where=problem.show(exclusion.where)) from error


def _where_probability_is_zero(chance: sp.Basic, ranges: Assumptions) -> sp.Basic:
    """The condition on the symbols under which a probability is zero, or has an impossible condition."""
    if not isinstance(chance, sp.Expr):
        raise NoMethod()
    found, always = [], True
    for relations, piece in resolve_branches(chance, ranges):
        zero = sp.true if piece in (0, sp.nan) else _where_formula_is_zero(piece, ranges.assuming(*relations))
        found.append(all_of([*relations, zero]))
        always &= zero is sp.true
    return sp.true if always else any_of(found)


def _where_formula_is_zero(value: sp.Expr, ranges: Assumptions) -> sp.Basic:
    """Where a formula with no pieces is zero, if it is proved to be so everywhere, or not everywhere."""
    if 0 not in (signs := ranges.signs(value)):
        return sp.false
    if signs == {0}:
        return sp.true
    if not any(Assumptions().sign(substituted(value, point)) for point in ranges.points(value.free_symbols)):
        raise NoMethod()
    powers = (factor.as_base_exp() for factor in sp.Mul.make_args(sp.factor(value)))
    vanishing = ((base, exponent) for base, exponent in powers if 0 in ranges.signs(base))
    zeros = (all_of([zero_condition(base, ranges), compare(exponent, ">", 0)]) for base, exponent in vanishing)
    return ranges.reduced(any_of(zeros))


def _solve_in_safe_regions(
    claim: Claim, solve: Solver, safe: list[tuple[sp.Basic, ...]], risks: list[_Risk]
) -> Derived[Any]:
    """The answer in each region of the symbols where the question is defined, and `nan` elsewhere."""
    doubt = Unsolved("domain.depends", part=risks[0].exclusion.part, unless=risks[0].unless)
    if not safe or issubclass(claim.kind, DistributionOf):
        raise doubt
    answers = []
    for region in safe:
        values = {part.lhs: part.rhs for part in region if isinstance(part, sp.Eq)}
        whole = any(part.has(sp.floor) and not isinstance(part, sp.Ne) for part in region)
        if whole or not all(symbol.is_Symbol and value.is_number for symbol, value in values.items()):
            raise doubt
        answers.append(solve(replace(claim, problem=claim.problem.assuming(*region)).substituted(values)))
        if not isinstance(answers[-1].value, sp.Expr) or answers[-1].value.is_Matrix:
            raise doubt
    pieces = [(answer.value, all_of(region)) for answer, region in zip(answers, safe, strict=True)]

    def working() -> Iterator[Step | Derived[Any]]:
        for risk in risks:
            where = claim.problem.show(risk.exclusion.where)
            yield step("domain.only_if", part=risk.exclusion.part, where=where, unless=risk.unless)
        for answer, region in zip(answers, safe, strict=True):
            yield from (step("domain.case", condition=all_of(region)), answer)

    return Derived(flat_piecewise([*pieces, (sp.nan, sp.true)]), working)
