"""Checking a worksheet's declarations, assumptions and facts one at a time, so that a fault is found at its line."""

from dataclasses import dataclass, field, replace

import sympy as sp

from symprob.inference.validation.custom_laws import needs_checking
from symprob.model.estimators.constant_estimates import with_estimators
from symprob.model.evidence import Evidence
from symprob.model.law_questions import ValueOf
from symprob.model.open_moments import is_about_moments
from symprob.model.parameter_ranges import branch_laws, integer_symbols, nonrandom_symbols, validity_conditions
from symprob.model.variables import symbols_in
from symprob.questions.posing import pose


@dataclass
class PremiseChecker:
    """Remembers what was required of the symbols, so that a long list of declarations takes linear time."""

    conditions: set[sp.Basic] = field(default_factory=set)
    integers: set[sp.Symbol] = field(default_factory=set)
    symbols: set[sp.Symbol] = field(default_factory=set)

    def check(self, stated: Evidence, added: Evidence) -> None:
        """Raise `Invalid` if what was last added to the evidence leaves no model."""
        laws = branch_laws(added.declared)
        conditions = {*added.assumptions, *validity_conditions(added.declared)}
        integers = set(added.integers).union(*map(integer_symbols, laws))
        symbols = symbols_in(*conditions, *integers, *(fact.relation for fact in added.facts))
        symbols = symbols.union(*map(nonrandom_symbols, laws))
        is_new = not (conditions <= self.conditions and integers <= self.integers)
        self_contained = (
            not added.facts and symbols.isdisjoint(self.symbols) and not any(v.parents for v in added.declared)
        )
        self.conditions |= conditions
        self.integers |= integers
        self.symbols |= symbols
        if is_new or added.facts or any(map(needs_checking, laws)):
            _check_model(added if self_contained else stated)


def _check_model(stated: Evidence) -> None:
    question, _ = pose(ValueOf, [], replace(with_estimators([], stated)[1], events=(), samples=()))[0]
    facts = question.problem.facts
    if facts and is_about_moments(facts[-1].relation):
        from symprob.inference.moment_facts.moment_system import check_moments_possible

        check_moments_possible(question.problem)
    elif facts:
        from symprob.inference.facts.value_or_bounds import check_consistent

        check_consistent(question.problem)
