"""The test of whether a claim follows: a numerical search for a model that satisfies the facts and breaks the claim."""

import sympy as sp

from symprob.checking.basic_questions.moments import in_means
from symprob.checking.effort import Effort
from symprob.checking.facts.event_facts import FactSearch, VennRegions, facts_in_means
from symprob.checking.facts.moment_facts import FiniteLaws, open_moments_in_means
from symprob.checking.verdict import Verdict, agrees, refuted, undecided
from symprob.errors import Unsolved
from symprob.exact.logic import all_of, any_of, compare, negation
from symprob.model.facts import is_about_bare_events
from symprob.model.open_moments import is_about_moments
from symprob.model.problem import Claim

# Only a claim that fails by this much is taken to fail, since the facts are met only to within rounding.
_CLEAR = sp.Rational(1, 300)


def check_implication(claim: Claim, value: sp.Basic, effort: Effort) -> Verdict:
    problem, (statement,) = claim.problem, claim.targets
    if value is sp.nan or any(symbol.is_integer for symbol in claim.symbols):
        raise Unsolved("checking.no_method")
    failure = negation(open_moments_in_means(in_means(statement, problem.condition)))
    search: FactSearch
    if is_about_bare_events(statement):
        search = VennRegions(facts_in_means(claim), [failure], effort)
    elif is_about_moments(statement):
        search = FiniteLaws(problem, [failure])
    else:
        raise Unsolved("checking.no_method")
    if not value:
        is_broken = search.solutions(failure).size
        return agrees("implication.also_broken", None) if is_broken else undecided("checking.facts_unmet")
    if search.solutions(_clearly(failure)).size:
        return refuted("implication.broken")
    return agrees("implication.not_broken", None) if search.solutions().size else undecided("checking.facts_unmet")


def _clearly(failure: sp.Basic) -> sp.Basic:
    if isinstance(failure, sp.And | sp.Or):
        return (all_of if isinstance(failure, sp.And) else any_of)(map(_clearly, failure.args))
    if isinstance(failure, sp.Ne):
        return compare(abs(failure.lhs - failure.rhs), ">=", _CLEAR)
    if not hasattr(failure, "lts"):
        raise Unsolved("checking.no_method")
    return compare(failure.gts - failure.lts, ">=", _CLEAR)
