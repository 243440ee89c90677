"""Variables that keep their declared laws but need not be independent; facts say what is known of their joint law."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import listed, phrase, relation, show
from symprob.errors import Invalid, Unsolved
from symprob.exact.linked_groups import linked_groups
from symprob.exact.logic import compare
from symprob.families.distribution import Outcomes
from symprob.model.facts import BareEventLaw, Fact, Query, Unknown, make_query
from symprob.model.law_questions import ProbabilityOf
from symprob.model.open_moments import DependentLaw, have_unnamed_law
from symprob.model.problem import Problem
from symprob.model.quantities import quantity
from symprob.model.question import Question
from symprob.model.variables import Variable, ancestry, has_finite_support, new_copies, variables_in


class UnstatedJointLaw(Question[sp.Expr]):
    """Only ever stands in the fact that some variables need not be independent."""

    name = "dependent"


def assume_dependent(*variables: Any) -> Fact:
    """The fact that variables need not be independent, although each keeps its law.

    >>> from symprob import Bernoulli, P, rv
    >>> X, Y = rv("X Y", Bernoulli(0.7))
    >>> P(X + Y == 2, given=assume_dependent(X, Y)).value
    Interval(2/5, 7/10)
    """
    parts = [quantity(variable) for variable in variables]
    members = [part.expression for part in parts]
    if len(set(members)) < 2 or not all(isinstance(member, Variable) for member in members):
        raise Invalid("moment_facts.dependent_usage")
    for member in members:
        if member.parents or member.siblings[1:] or member.law.implicit:
            raise Unsolved("moment_facts.no_own_law", variable=member)
    written = phrase("moment_facts.dependent", variables=listed(parts))
    return Fact(compare(make_query(UnstatedJointLaw(*members)), "==", 0), written)


def _members(fact: Fact) -> set[Variable]:
    return {v for query in fact.relation.atoms(Query) if query.kind is UnstatedJointLaw for v in query.targets}


def dependent_groups(facts: Sequence[Fact]) -> list[set[Variable]]:
    """The sets of variables whose joint law is not stated; different sets are independent."""
    return [set().union(*sets) for sets in linked_groups(filter(None, map(_members, facts)), set)]


def not_dependent(variables: tuple[Variable, ...], facts: Sequence[Fact]) -> tuple[Variable, ...]:
    """Those of the variables that no fact makes dependent."""
    dependent = set().union(*dependent_groups(facts))
    return tuple(variable for variable in variables if variable not in dependent) if dependent else variables


def with_dependence(problem: Problem, parts: tuple[sp.Basic, ...]) -> tuple[Problem, tuple[sp.Basic, ...]]:
    """The problem with each dependent variable replaced by one that no method can take for independent."""
    if not (groups := dependent_groups(problem.facts)):
        return problem, parts
    # A sample may stand for a declared sequence, whose terms it would take to be independent.
    if any(data.variable.law == member.law for data in problem.samples for group in groups for member in group):
        raise Unsolved("moment_facts.dependent_sample")
    facts = [fact for fact in problem.facts if not _members(fact)]
    joint = [fact for fact in facts if _joins(ancestry(variables_in(fact.relation)), groups)]
    involved = problem.variables(*parts)
    needs_facts = not involved or have_unnamed_law(involved) or any(part.has(Query) for part in parts)
    if not (_joins(involved, groups) or needs_facts or any(fact.relation.has(Unknown) for fact in joint)):
        return replace(problem, facts=tuple(fact for fact in facts if fact not in joint)), parts
    if problem.samples:
        raise Unsolved("moment_facts.dependent_sample")
    replaced: dict[sp.Basic, sp.Basic] = {}
    margins: list[Fact] = []
    for members in (variables_in(*group) for group in groups):
        tables = list(map(_table, members))
        for member, table in zip(members, tables, strict=True):
            if all(tables):
                replaced |= new_copies([member], _bare_finite_law(member, table))
                margins += [_probability_fact(member, value, chance) for value, chance in table]
            else:
                replaced |= new_copies([member], DependentLaw(f"margin {member.serial}", member.law, members[0]))
    stated = replace(problem, facts=(*margins, *facts))
    changed, new_parts = stated.substituted(replaced, *parts, *(fact.relation for fact in facts))
    return changed, new_parts[: len(parts)]


def _joins(variables: Sequence[Variable], groups: list[set[Variable]]) -> bool:
    return any(len(group.intersection(variables)) > 1 for group in groups)


def _table(variable: Variable) -> Outcomes:
    """The variable's values and their probabilities; nothing unless the values are several plain numbers."""
    outcomes = (variable.law.outcomes() if has_finite_support(variable.law) else None) or []
    # The last value's probability is never an unknown of the facts, and 0 is the one that moments do not need.
    outcomes = sorted(outcomes, key=lambda outcome: outcome[0] == 0)
    values = {value for value, _ in outcomes}
    return outcomes if 1 < len(values) == len(outcomes) and all(value.is_number for value in values) else []


def _bare_finite_law(variable: Variable, table: Outcomes) -> BareEventLaw:
    values = [value for value, _ in table]
    return BareEventLaw([relation(variable, "=", value) for value in values], values)


def _probability_fact(variable: Variable, value: sp.Basic, chance: sp.Expr) -> Fact:
    stated = compare(make_query(ProbabilityOf(compare(variable, "==", value))), "==", chance)
    return Fact(stated, show(stated))
