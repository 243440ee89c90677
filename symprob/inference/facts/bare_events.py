"""The rules for questions about events that are known only through facts."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, product
from typing import Any

import sympy as sp

from symprob.derivation.formula import Logic, applied, relation
from symprob.derivation.formula import product as written_product
from symprob.derivation.steps import Derived, Role, step
from symprob.errors import Undefined, Unsolved
from symprob.exact.logic import all_equal, all_of, compare, is_condition
from symprob.families.listed_laws import Table
from symprob.inference.facts.fact_system import system_for
from symprob.inference.facts.value_or_bounds import value_from_facts
from symprob.inference.finite.explanations.of_tables import table_working
from symprob.inference.rules.indicators import indicator_moment
from symprob.inference.rules.reductions import Reduction
from symprob.inference.symbolic_independence import independent_where_zero
from symprob.model.facts import BareEventLaw, make_query
from symprob.model.law_questions import ProbabilityOf
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.variables import new_copies


def _only_bare(problem: Problem, *targets: sp.Basic) -> bool:
    return not problem.samples and all(isinstance(v.law, BareEventLaw) for v in problem.variables(*targets))


def value_or_bounds(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Basic] | None:
    """The value or the bounds that the facts give, if every variable is a bare event and there is no sample."""
    if not _only_bare(problem, *question.targets):
        return None
    return value_from_facts(problem, make_query(question), question.head(problem))


def moment_of_indicators(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr] | None:
    """The variance or covariance of indicators, if the facts fix the probabilities of their events."""
    return indicator_moment(problem, question) if _only_bare(problem, *question.targets) else None


def independence_from_facts(problem: Problem, events: tuple[sp.Basic, ...]) -> Derived[sp.Basic] | None:
    """The product rule for each group of the events, if all are made of bare events and there is no sample."""
    if not (_only_bare(problem, *events) and all(map(is_condition, events))):
        return None
    groups = [group for size in range(2, len(events) + 1) for group in combinations(events, size)]
    gaps: list[Derived[sp.Basic]] = []
    for group in groups:
        gaps.append(gap := _product_rule(problem, group))
        if _is_zero(gap.value, problem) is False:
            return Derived(sp.false, lambda: [gaps[-1]])
    doubtful = [gap.value for gap in gaps if _is_zero(gap.value, problem) is None]
    if not doubtful:
        return Derived(sp.true, lambda: [*gaps, step("facts.independent")])
    if not any(isinstance(gap, sp.Set) for gap in doubtful):
        return independent_where_zero(problem, map(sp.factor, doubtful), lambda: gaps)
    if any(gap.free_symbols for gap in doubtful):
        raise Unsolved("inference.only_bounded")
    raise Undefined("facts.independence_open")


def _is_zero(gap: sp.Basic, problem: Problem) -> bool | None:
    """Whether a value, or a set of values, is 0; None if the facts and the symbols' ranges allow either."""
    if isinstance(gap, sp.Set):
        return False if gap.contains(0) is sp.false else None
    return problem.ranges.holds(compare(gap, "==", 0))


def _product_rule(problem: Problem, events: tuple[sp.Basic, ...]) -> Derived[sp.Basic]:
    """The probability of all the events, less the product of theirs."""
    both, apart = problem.head("P", all_of(events)), written_product(problem.head("P", event) for event in events)
    gap = value_from_facts(
        problem,
        make_query(ProbabilityOf(all_of(events))) - sp.Mul(*(make_query(ProbabilityOf(e)) for e in events)),
        both - apart,
    )
    if (holds := _is_zero(gap.value, problem)) is None:
        return gap

    def working() -> Iterator[Any]:
        rule, sign = ("facts.product_holds", "=") if holds else ("facts.dependent", "!=")
        parts = []
        with suppress(Unsolved):
            parts = [problem.solve(ProbabilityOf(event)) for event in (all_of(events), *events)]
        if not parts or any(isinstance(part.value, sp.Set) for part in parts):
            yield from (gap, step(rule, relation(both, sign, apart)))
        else:
            joint, *single = parts
            numbers = written_product(part.value for part in single)
            yield from (part for part in (*single, joint) if part.steps[-1].role is not Role.STATED_FACT)
            yield (step(rule, relation(both, "=", joint.value, sign, numbers, "=", apart)))

    return Derived(gap.value, working)


def fix_joint_table(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """Bare events, if there are any, become variables with a joint table; `Unsolved` unless the facts fix that."""
    bare = [variable for variable in problem.variables(*targets) if isinstance(variable.law, BareEventLaw)]
    if not bare:
        return None
    levels = (variable.law.values for variable in bare)  # type: ignore[attr-defined]
    chances = {}
    for point in product(*levels):
        region = all_equal(bare, point)
        space = system_for(problem, region).space
        head = applied("P", space.event(space.mask(region)))
        chances[point] = value_from_facts(problem.unconditioned, make_query(ProbabilityOf(region)), head)
        if isinstance(chances[point].value, sp.Set):
            raise Unsolved("facts.table_open", probability=head)
    law = Table({point if len(bare) > 1 else point[0]: chance.value for point, chance in chances.items()})
    copies = new_copies(bare, law)
    fixed, restated = replace(problem, facts=()).substituted(copies, *targets)
    failures = {compare(copies[v], "==", 0): Logic("not", v.law.names) for v in bare if len(v.law.names) == 1}  # type: ignore[attr-defined]
    fixed = replace(fixed, names={**failures, **fixed.names})
    if len(bare) != 2 or set(targets) != set(bare) or problem.has_evidence:
        return Reduction(fixed, restated, chances.values)
    # The entries serve only to fill the table, so a later question recalls that and not each of them.
    table = Derived(law, lambda: [*chances.values(), *table_working(fixed, restated)])
    return Reduction(fixed, restated, lambda: [table])
