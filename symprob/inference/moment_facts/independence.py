"""What is known of the independence of variables whose joint law is not stated."""

from collections.abc import Sequence

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.linked_groups import linked_groups
from symprob.inference.query_values import states_independence
from symprob.inference.rules.model_structure import underlying_draws
from symprob.model.open_moments import DependentLaw
from symprob.model.problem import Problem
from symprob.model.variables import Variable, ancestry


def _stated_groups(problem: Problem) -> list[set[Variable]]:
    """The sets of variables that the facts make mutually independent."""
    queries = [fact.relation.lhs for fact in problem.facts if states_independence(fact.relation)]
    for query in queries:
        if query.condition is not sp.true or not all(isinstance(target, Variable) for target in query.targets):
            raise Unsolved("moment_facts.plain_independence")
    return [set(query.targets) for query in queries]


def is_independent_by_construction(variables: Sequence[Variable]) -> bool:
    """Whether separate draws among these variables, which include their parents, are independent as usual."""
    roots = [variable for variable in variables if not variable.parents]
    return len(roots) == 1 or not any(isinstance(root.law, DependentLaw) for root in roots)


def independent_parts(problem: Problem, variables: Sequence[Variable]) -> list[list[Variable]]:
    """The variables in as many sets as are known to be mutually independent."""
    groups = _stated_groups(problem)
    # A variable that was declared in no group may depend on any other.
    is_open = any(None in _links(variable) for variable in variables)
    parts = [list(variables)] if is_open else linked_groups(variables, _links)
    apart = [[[v] for v in part] if any(group >= set(part) for group in groups) else [part] for part in parts]
    return sorted((part for some in apart for part in some), key=lambda part: part[0].serial)


def _links(variable: Variable) -> set[object]:
    """The draws and the groups of dependent variables that it rests on."""
    groups = (v.law.group for v in ancestry([variable]) if isinstance(v.law, DependentLaw))
    return {*groups, *underlying_draws(variable)}
