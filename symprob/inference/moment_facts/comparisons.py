"""Variables with no law that are only compared with numbers, so that all that matters is between which they fall."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise, product

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import show
from symprob.derivation.steps import Derived
from symprob.exact.logic import FLIPPED, Ranked, all_of, compare, substituted
from symprob.model.facts import BareEventLaw, DependenceOf, Fact, Query, assume_independent
from symprob.model.law_questions import ProbabilityOf
from symprob.model.open_moments import DependentLaw
from symprob.model.problem import Problem
from symprob.model.quantities import quantity
from symprob.model.variables import Variable, new_copies, variables_in


def probability_from_comparisons(problem: Problem, question: ProbabilityOf) -> Derived[sp.Expr] | None:
    """The value that the facts about such comparisons fix. The other facts might narrow bounds, so none are given."""
    facts = [fact for fact in problem.facts if is_about_comparisons(fact.relation)]
    asked = sp.Tuple(*question.targets, problem.condition)
    if not facts or problem.samples or not _compares_with_numbers(asked):
        return None
    tests = _comparisons(asked, *(query for fact in facts for query in fact.relation.atoms(Query)))
    own = {x: [*{compare(x, t.rel_op, t.rhs): None for t in tests if t.has(x)}] for x in variables_in(*tests)}
    for group in _independent_groups(problem):
        if all(x in own for x in group):
            rules = (assume_independent(*map(quantity, events)) for events in product(*(own[x] for x in group)))
            facts += (Fact(rule.relation, rule.written) for rule in rules)
    replaced: dict[sp.Basic, sp.Basic] = {}
    for variable, events in own.items():
        replaced |= new_copies([variable], _stretches(variable, events))
    simpler, parts = replace(problem, facts=tuple(facts)).substituted(replaced, *question.parts)
    found = simpler.solve(question.with_parts(parts))
    return found if isinstance(found.value, sp.Expr) else None


def _independent_groups(problem: Problem) -> list[sp.Tuple]:
    queries = (query for fact in problem.facts for query in fact.relation.atoms(Query))
    return [query.targets for query in queries if query.kind is DependenceOf and query.condition is sp.true]


def is_about_comparisons(fact: sp.Basic) -> bool:
    queries = fact.atoms(Query)
    return bool(queries) and all(query.kind is ProbabilityOf and _compares_with_numbers(query) for query in queries)


def _compares_with_numbers(part: sp.Basic) -> bool:
    return bool(tests := _comparisons(part)) and all(map(_is_plain, tests))


def _comparisons(*parts: sp.Basic) -> list[Relational]:
    """The relations about variables, with any number on the right."""
    tests = (test for test in sp.ordered(sp.Tuple(*parts).atoms(Relational)) if variables_in(test))
    return [test if variables_in(test.lhs) else compare(test.rhs, FLIPPED[test.rel_op], test.lhs) for test in tests]


def _is_plain(test: Relational) -> bool:
    """Whether it compares a fraction with a variable that has no law, or with an extreme of those."""
    terms = test.lhs.terms if isinstance(test.lhs, Ranked) and test.lhs.is_extreme else [test.lhs]
    is_lawless = all(isinstance(x, Variable) and isinstance(x.law, DependentLaw) and not x.law.margin for x in terms)
    return is_lawless and bool(test.rhs.is_Rational) and (len(terms) == 1 or not isinstance(test, sp.Eq | sp.Ne))


def _stretches(variable: Variable, tests: Sequence[Relational]) -> BareEventLaw:
    """The stretches of the line on which no test changes, each of which is stood for by one of its points."""
    cuts = sorted({test.rhs for test in tests})
    points = sorted([cuts[0] - 1, *cuts, *((a + b) / 2 for a, b in pairwise(cuts)), cuts[-1] + 1])
    runs = [[*run] for _, run in groupby(points, lambda x: [substituted(test, {variable: x}) for test in tests])]

    def condition(low: sp.Expr, high: sp.Expr) -> sp.Basic:
        if low == high and low in cuts:
            return compare(variable, "==", low)
        below = [compare(variable, ">=" if cut == low else ">", cut) for cut in cuts if cut <= low][-1:]
        above = [compare(variable, "<=" if cut == high else "<", cut) for cut in cuts if cut >= high][:1]
        return all_of([*below, *above])

    # The last one's probability is never an unknown, so it should be the one that the facts speak of least.
    runs.sort(key=lambda run: [substituted(test, {variable: run[0]}) for test in tests].count(sp.false))
    return BareEventLaw([show(condition(run[0], run[-1])) for run in runs], [run[0] for run in runs])
