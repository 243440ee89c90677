"""What is known of the independence of variables whose joint law is not stated."""

from collections.abc import Sequence
from itertools import combinations

import sympy as sp

from symprob.errors import Unsolved
from symprob.inference.rules.model_structure import underlying_draws
from symprob.model.facts import DependenceOf, Fact, Query
from symprob.model.open_moments import DependentLaw
from symprob.model.problem import Problem
from symprob.model.variables import Variable, ancestry


def states_independence(fact: Fact) -> bool:
    return any(query.kind is DependenceOf for query in fact.relation.atoms(Query))


def _stated_groups(problem: Problem) -> list[set[Variable]]:
    """The sets of variables that the facts make mutually independent."""
    queries = [query for fact in problem.facts if states_independence(fact) for query in fact.relation.atoms(Query)]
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
    parts = [[variable] for variable in variables]
    for first, second in combinations(variables, 2):
        if _may_be_linked(first, second):
            joined = [variable for part in parts if first in part or second in part for variable in part]
            parts = [joined, *(part for part in parts if first not in part and second not in part)]
    apart = [[[v] for v in part] if any(group >= set(part) for group in groups) else [part] for part in parts]
    return sorted((part for some in apart for part in some), key=lambda part: part[0].serial)


def _may_be_linked(first: Variable, second: Variable) -> bool:
    own, other = ({v.law.group for v in ancestry([x]) if isinstance(v.law, DependentLaw)} for x in (first, second))
    return bool(None in own | other or own & other or underlying_draws(first) & underlying_draws(second))
