"""The law of total probability."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.figures import Branch, Tree
from symprob.derivation.formula import Formula, Operator, listed, phrase, relation, show
from symprob.derivation.steps import step
from symprob.exact.logic import negation, substituted
from symprob.families.tables import Determined, Draw
from symprob.inference.finite.arguments.asked import (
    EFFORT,
    Asked,
    Steps,
    added,
    circular,
    free_letter,
    given,
    small_table,
    subjects,
    taking,
)
from symprob.inference.finite.arguments.grids import point
from symprob.inference.finite.engine.kernels import template
from symprob.inference.finite.engine.tally import tally
from symprob.inference.finite.engine.weights import neat
from symprob.inference.finite.likeness import summary
from symprob.inference.finite.measures import has_evidence
from symprob.inference.rules.structure import independent_groups, parents_in, sources
from symprob.model.problem import Problem
from symprob.model.setting import spellings
from symprob.model.variables import Variable, variables_in

MOST_CASES = 12
MOST_HYPOTHESES = 1_000
MOST_BRANCHES = 4
_LONG_CHAIN = 3
Case = tuple[sp.Basic, sp.Expr, sp.Expr]
"""An event, its probability, and the probability of something else given it."""


def is_long(variables: Sequence[Variable]) -> bool:
    """Whether the variables have a sequence whose terms depend on others, too long to go through by cases."""
    chained = {v.index for v in variables if any(parent.index is not None for parent in v.parents)}
    return len(chained - {None}) >= _LONG_CHAIN


def sampled(keys: Sequence[Any]) -> list[Any]:
    """All the cases or, of many, more than are ever written out at the start, and the last."""
    return list(keys) if len(keys) <= MOST_CASES + 1 else [*keys[:MOST_CASES], keys[-1]]


def tree(asked: Asked, event: sp.Basic, cases: Sequence[Case]) -> Steps:
    """The probability tree of a few cases and an event, if the user asked this very question."""
    if asked.depth or len(cases) > MOST_BRANCHES:
        return []
    problem = asked.problem
    opposite = problem.show(negation(event)) if event.is_Relational else phrase("finite.otherwise")
    branches = []
    for case, prior, then in cases:
        leaves = Branch(problem.show(event), then), Branch(opposite, neat(1 - then))
        branches.append(Branch(problem.show(case), prior, tuple(leaf for leaf in leaves if leaf.probability != 0)))
    return [step("finite.tree", Tree(tuple(branches)), detail=True)]


def over_cases(problem: Problem, causes: Sequence[sp.Basic], event: sp.Basic | Formula) -> Formula:
    """The general formula, as a sum over the values of the causes."""
    index = free_letter(problem, "cuvwabs", *causes, *([event] if isinstance(event, sp.Basic) else []))
    case = relation(point([problem.show(cause) for cause in causes]), "=", index)
    within = replace(problem, supposed=(case, *problem.supposed))
    return Operator("sum", problem.head("P", case) * within.head("P", event), index)


def by_cases(asked: Asked, causes: Sequence[sp.Basic], before: Steps | None = None) -> Steps:
    """`before` explains the cases' own probabilities; without it the first is explained."""
    problem = asked.problem
    keys = sampled(list(small_table(problem, causes, MOST_CASES if asked.depth else MOST_HYPOTHESES)))
    cases = [asked.about(taking(causes, key)) for key in keys]
    thens = [asked.about(asked.event, given(case.problem, case.event)) for case in cases]
    pairs, few = list(zip(cases, thens, strict=True)), len(cases) <= 3
    heads = (
        added(pairs, 3, lambda pair: pair[0].head * pair[1].head) if few else over_cases(problem, causes, asked.event)
    )
    numbers = added(pairs, MOST_CASES, lambda pair: show(pair[0].value) * pair[1].value)
    explained = [then for then in thens if then.value not in (0, 1)][: 3 if few else 1]
    return [
        *(cases[0].steps() if before is None else before),
        *(said for steps in map(Asked.steps, explained) if not circular(steps) for said in steps),
        *tree(asked, asked.event, [(case.event, case.value, then.value) for case, then in pairs]),
        asked.ending("finite.total_probability", heads, numbers, causes=listed(map(problem.show, causes))),
    ]


def by_parents(asked: Asked) -> Steps | None:
    """A case for each value of the parents of the event's variables, where the evidence is not about those."""
    problem, variables = asked.problem, variables_in(asked.event)
    parents = sorted(parents_in(variables), key=lambda variable: variable.serial)
    if set(variables) & sources(problem.condition) or problem.samples:
        return None
    if any(isinstance(v.law, Determined) for v in variables) or is_long(problem.variables(asked.event)):
        return None
    if set(parents) & set(variables):
        return _by_summary(asked, parents)
    causes = [parent for parent in parents if len(tally(problem, [parent], effort=EFFORT).weights) > 1]
    total = summary(*(part for variable in variables for part in template(variable.law)[1]))
    if causes and total is not None:
        named = {node.value: node.name for node in spellings(v.law.written for v in variables) if node.definition}
        return by_cases(replace(asked, problem=replace(problem, names={**named, **problem.names})), [total])
    return by_cases(asked, causes) if causes else None


def _by_summary(asked: Asked, parents: Sequence[Variable]) -> Steps | None:
    """Where the event mentions the parents through one quantity that fixes the children's laws, its values."""
    summaries = [part for part in subjects(asked.event) if set(variables_in(part)) & set(parents)]
    if len(summaries) != 1 or not set(variables_in(*summaries)) <= set(parents) or summaries[0].is_Symbol:
        return None
    parameters = [part for variable in variables_in(asked.event) for part in template(variable.law)[1]]
    sizes = {len(small_table(asked.problem, parts, MOST_CASES)) for parts in (summaries, [*summaries, *parameters])}
    return by_cases(asked, summaries) if len(sizes) == 1 else None


def by_first_draw(asked: Asked) -> Steps | None:
    """The second draw from an urn of a few kinds, as a first course finds it."""
    variable, *others = variables_in(asked.event)
    small = isinstance(variable.law, Draw) and len(variable.law.values) <= MOST_BRANCHES
    if others or asked.depth or has_evidence(asked.problem) or not small or variable.position != 1 or variable.parents:
        return None
    return by_cases(asked, variable.siblings[:1])


def by_shared_variable(asked: Asked) -> Steps | None:
    """Events that are independent once one variable, which they all mention, has a value."""
    problem, parts = asked.problem, asked.event.args
    if not isinstance(asked.event, sp.And | sp.Or) or len(parts) < 3:
        return None
    shared = set.intersection(*(set(variables_in(part)) for part in parts))
    if (
        len(shared) != 1
        or (hub := shared.pop()).siblings != (hub,)
        or any(v.parents for v in problem.variables(*parts))
    ):
        return None
    fixed = substituted(asked.event, {hub: next(iter(small_table(problem, [hub], MOST_HYPOTHESES)))[0]})
    apart = len(independent_groups(fixed.args)) == len(parts)
    return _by_substituting(asked, hub, "finite.fix_variable") if apart else None


def by_one_side(asked: Asked) -> Steps | None:
    """A comparison of two independent quantities."""
    sides = list(asked.event.args) if asked.event.is_Relational else []
    apart = len(sides) == 2 and all(map(variables_in, sides)) and len(independent_groups(sides)) == 2
    return _by_substituting(asked, sides[1], "finite.fix_side") if apart else None


def _by_substituting(asked: Asked, quantity: sp.Basic, rule: str) -> Steps:
    """A case for each value of a quantity that is independent of the rest of the event."""
    problem, name = asked.problem, asked.problem.show(quantity)
    values = [value for (value,) in sampled(list(small_table(problem, [quantity], MOST_HYPOTHESES)))]
    pairs = [
        (asked.about(taking([quantity], [v])), asked.about(substituted(asked.event, {quantity: v}))) for v in values
    ]
    place = next((place for place, (_, then) in enumerate(pairs) if then.value not in (0, 1)), 0)
    case, then = pairs[place]
    opening = step(rule, quantity=name, value=values[place], event=then.problem.show(then.event))
    numbers = added(pairs, MOST_CASES, lambda pair: show(pair[0].value) * pair[1].value)
    last = asked.ending("finite.total_probability", over_cases(problem, [quantity], asked.event), numbers, causes=name)
    return [opening, *case.steps(), *then.steps(), last]
