"""The law of total probability."""

from collections import Counter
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
from symprob.inference.finite.measures import has_evidence
from symprob.inference.finite.terms import summary
from symprob.inference.rules.structure import independent_groups, parents_in, sources
from symprob.model.problem import Problem
from symprob.model.setting import spellings
from symprob.model.variables import Variable, variables_in

MOST_CASES = 12
MOST_HYPOTHESES = 1_000
MOST_BRANCHES = 4
_LONG_CHAIN = 3
_MOST_VARIABLES = 4
Case = tuple[sp.Basic, sp.Expr, sp.Expr]
"""An event, its probability, and the probability of something else given it."""


def is_long(variables: Sequence[Variable]) -> bool:
    """Whether the variables have a sequence whose terms depend on others, too long to go through by cases."""
    chained = {v.siblings[0].index for v in variables if any(parent.index is not None for parent in v.parents)}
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
    # An event that mentions parents too has to do so through the total that the laws depend on.
    mentions = [part for part in subjects(asked.event) if set(variables_in(part)) & set(parents)]
    total = summary(*mentions, *(part for variable in variables for part in template(variable.law)[1]))
    causes = [parent for parent in parents if len(tally(problem, [parent], effort=EFFORT).weights) > 1]
    if causes and total is not None:
        named = {node.value: node.name for node in spellings(v.law.written for v in variables) if node.definition}
        return by_cases(replace(asked, problem=replace(problem, names={**named, **problem.names})), [total])
    return by_cases(asked, causes) if causes and not mentions else None


def by_first_draw(asked: Asked) -> Steps | None:
    """The second draw from an urn of a few kinds, as a first course finds it."""
    variable, *others = variables_in(asked.event)
    small = isinstance(variable.law, Draw) and len(variable.law.values) <= MOST_BRANCHES
    if others or asked.depth or has_evidence(asked.problem) or not small or variable.position != 1 or variable.parents:
        return None
    return by_cases(asked, variable.siblings[:1])


def by_shared_variable(asked: Asked) -> Steps | None:
    """Events, or the terms of a sum, that are independent once a variable which they all mention has a value."""
    event = asked.event
    parts = event.args if isinstance(event, sp.And | sp.Or) else sp.Add.make_args(subjects(event)[0])
    hub = _hub(asked) if len(parts) > 2 else None
    if hub is None or not all(part.has(hub) for part in parts):
        return None
    others = [other for part in parts for other in sources(part) - {hub}]
    return _by_substituting(asked, hub) if len(set(others)) == len(others) else None


def by_any_variable(asked: Asked) -> Steps | None:
    """A few variables with too many outcomes to list, which are few enough once one of them has a value."""
    hub = _hub(asked) if asked.depth < 2 and 2 < len(variables_in(asked.event)) <= _MOST_VARIABLES else None
    return None if hub is None else _by_substituting(asked, hub)


def _hub(asked: Asked) -> Variable | None:
    """The variable that the event mentions most often, if all its variables are independent."""
    variables = variables_in(asked.event)
    if len(variables) < 2 or any(variable.parents or variable.siblings[1:] for variable in variables):
        return None
    mentions = Counter(sp.preorder_traversal(asked.event))
    return max(variables, key=mentions.__getitem__)


def by_one_side(asked: Asked) -> Steps | None:
    """A comparison of two independent quantities."""
    sides = list(asked.event.args) if asked.event.is_Relational else []
    apart = len(sides) == 2 and all(map(variables_in, sides)) and len(independent_groups(sides)) == 2
    return _by_substituting(asked, sides[1]) if apart else None


def _by_substituting(asked: Asked, quantity: sp.Basic) -> Steps:
    """A case for each value of a quantity that is independent of the rest of the event."""
    problem, name = asked.problem, asked.problem.show(quantity)
    values = [value for (value,) in sampled(list(small_table(problem, [quantity], MOST_HYPOTHESES)))]
    pairs = [
        (asked.about(taking([quantity], [v])), asked.about(substituted(asked.event, {quantity: v}))) for v in values
    ]
    place = next((place for place, (_, then) in enumerate(pairs) if then.value not in (0, 1)), 0)
    case, then = pairs[place]
    opening = step("finite.fix_value", quantity=name, value=values[place], event=then.problem.show(then.event))
    numbers = added(pairs, MOST_CASES, lambda pair: show(pair[0].value) * pair[1].value)
    last = asked.ending("finite.total_probability", over_cases(problem, [quantity], asked.event), numbers, causes=name)
    return [opening, *case.steps(), *then.steps(), last]
