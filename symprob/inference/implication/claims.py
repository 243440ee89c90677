"""Whether the facts imply a claim."""

from contextlib import suppress

import sympy as sp

from symprob.derivation.steps import Derived, Role, step
from symprob.errors import Undefined, Unsolved
from symprob.exact.logic import compare
from symprob.inference.implication.about_events import event_settings
from symprob.inference.implication.about_moments import moment_settings
from symprob.inference.implication.decision import counterexample_steps, proof
from symprob.inference.query_values import states_independence
from symprob.inference.rules.reductions import fixed_steps
from symprob.model.facts import is_about_bare_events, make_query
from symprob.model.law_questions import IndependenceOf
from symprob.model.moment_questions import CovarianceOf, VarianceOf
from symprob.model.open_moments import DependentLaw, own_law
from symprob.model.problem import Problem
from symprob.model.variables import Variable, variables_in
from symprob.thresholds.facts import COUNTEREXAMPLE_TRIES, FIRST_COUNTEREXAMPLE_TRIES


def implication(problem: Problem, claim: sp.Basic) -> Derived[sp.Basic]:
    """True with a proof, or false with a counterexample; `Unsolved` if neither is found."""
    written = problem.show(claim)
    if states_independence(claim):
        return _independence(problem.given(claim.lhs.condition), tuple(claim.lhs.targets))
    about_events = [fact.relation for fact in problem.facts if is_about_bare_events(fact.relation)]
    if is_about_bare_events(claim) or (about_events and not variables_in(claim)):
        settings = list(event_settings(problem, claim))
    else:
        settings = list(moment_settings(problem, claim))
    if not settings:
        raise Undefined("facts.impossible", question=written)
    for tries in (FIRST_COUNTEREXAMPLE_TRIES, COUNTEREXAMPLE_TRIES):
        if example := next(filter(None, (counterexample_steps(setting, tries) for setting in settings)), None):
            return Derived(sp.false, fixed_steps(*example, step("implication.fails", claim=written)))
        if tries == FIRST_COUNTEREXAMPLE_TRIES and None not in (proofs := list(map(proof, settings))):
            steps = [part for found in proofs for part in found or ()]
            return Derived(sp.true, fixed_steps(*steps, step("implication.holds", written)))
    if all(setting.claim is sp.false for setting in settings):
        return Derived(sp.false, fixed_steps(*settings[0].opening(), step("implication.fails", claim=written)))
    raise Unsolved("implication.undecided", claim=written)


def _independence(problem: Problem, quantities: tuple[sp.Basic, ...]) -> Derived[sp.Basic]:
    """Whether the facts make quantities independent. They do not if two of them can be correlated."""
    with suppress(Unsolved):
        if (found := problem.solve(IndependenceOf(*quantities))).value in (sp.true, sp.false):
            return found
    first, second, *_ = quantities
    if problem.has_evidence or not all(isinstance(x, sp.Expr) for x in quantities):
        raise Unsolved("moment_facts.independence_open")
    uncorrelated = implication(problem, compare(make_query(CovarianceOf(first, second)), "==", 0))
    if not uncorrelated.value:
        return uncorrelated.then(sp.false, lambda: step("implication.correlated"))
    linked = [first, second, *variables_in(*(fact.relation for fact in problem.facts))]
    have_no_laws = all(isinstance(x, Variable) and isinstance(own_law(x), DependentLaw) for x in linked)
    if have_no_laws and not any(states_independence(fact.relation) for fact in problem.facts):
        spread = make_query(VarianceOf(first)) * make_query(VarianceOf(second))
        constant = implication(problem, compare(spread, "==", 0))
        if not constant.value and constant.steps[0].role is Role.NORMAL_EXAMPLE:
            mixed = step("implication.scale_mixture", first=first, second=second)
            return Derived(sp.false, fixed_steps(constant.steps[0], mixed))
    raise Unsolved("moment_facts.independence_open")
