"""A search for outcomes of positive probability at which a part of the question, as typed, has no value."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

import sympy as sp

from symprob.checking.comparing import confirmed_by, consult_oracles
from symprob.checking.effort import Effort
from symprob.checking.oracles.oracle import Oracle, OracleMean
from symprob.checking.verdict import Verdict, refuted, undecided
from symprob.derivation.domain import domain_of
from symprob.exact.logic import any_of, substituted
from symprob.model.problem import Claim, Problem
from symprob.model.variables import Variable, descendants, variables_in


def has_exclusions(claim: Claim) -> bool:
    """Whether any part of the question might have no value."""
    domains = claim.domains
    return bool(domain_of([domains.asked, domains.given, *domains.laws.values()]).conditions())


def outside_domain(claim: Claim, effort: Effort) -> Verdict | None:
    """The verdict that some part has no value with positive probability, if such outcomes are found."""
    for problem, event, involved in islice(_excluded_events(claim), effort.corners):
        if event is not sp.false:
            # The variables that are involved restrict the priors of their parents.
            variables = [*dict.fromkeys([*variables_in(event), *involved])]
            verdict = consult_oracles(
                problem, [event, *variables], partial(_test_probability_zero, event=event), effort
            )
            if verdict.status == "refuted":
                return replace(verdict, status="proved" if verdict.margin == 0 else "agrees numerically")
    return None


def _excluded_events(claim: Claim) -> Iterator[tuple[Problem, sp.Basic, Sequence[Variable]]]:
    """Each event that leaves a part without a value, with the setting and the variables in which it is weighed."""
    problem, domains = claim.problem, claim.domains
    involved = variables_in(*claim.targets, *claim.children, problem.condition)
    if domains.laws and problem == problem.unconditioned:
        variables = problem.variables(*involved)
        affected = descendants(domains.laws, variables)
        event = any_of(each.event for each in domain_of(domains.laws.values()).exclusions())
        yield problem, event, [variable for variable in variables if variable not in affected]
    yield problem, any_of(each.event for each in domains.asked.exclusions()), involved
    for each in domains.given.exclusions():
        yield replace(problem, condition=each.guard), each.where, involved


def _test_probability_zero(oracle: Oracle, event: sp.Basic) -> Verdict:
    """The verdict that the event, which is the first target, has probability zero."""
    (found,) = oracle.estimates([OracleMean(oracle.names[0])])
    if found.sign != 1:
        return confirmed_by(oracle)
    if not oracle.exact:
        # Underflow makes zeros of its own, so a typical outcome in the event is tried again exactly.
        cloud = oracle.empirical
        typical = replace(cloud, weights=cloud.weights * cloud.values[0]).rows_at_quantiles(
            min(1, len(oracle.names) - 1), [0.5]
        )
        point = dict(zip(oracle.targets[1:], map(oracle.exact_value, typical[0, 1:]), strict=True))
        if substituted(event, point) is not sp.true:
            return undecided("checking.no_cause")
    return replace(refuted("checking.outside_domain", event=event), margin=0.0 if oracle.exact else None)
