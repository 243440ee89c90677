"""Explanations by the law of total probability."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from symprob.derivation.figures import Branch, Tree
from symprob.derivation.formula import Formula, Operator, listed, phrase, relation, show, total
from symprob.derivation.steps import Step, step
from symprob.exact.logic import all_of, negation, substituted
from symprob.families.tables import Determined, Draw
from symprob.inference.finite.arguments.asked import (
    Asked,
    KnownResult,
    Steps,
    circular,
    free_letter,
    given,
    small_table,
)
from symprob.inference.finite.arguments.grids import added, point
from symprob.inference.finite.engine.kernels import template
from symprob.inference.finite.engine.tally import tally
from symprob.inference.finite.engine.weights import neat
from symprob.inference.finite.measures import JointValue
from symprob.inference.finite.terms import subjects, summary, taking
from symprob.inference.question_contents import has_evidence
from symprob.inference.rules.structure import independent_groups, parents_in, sources
from symprob.model.problem import Problem
from symprob.model.setting import spellings
from symprob.model.variables import Variable, variables_in
from symprob.thresholds import finite as thresholds


class Case(NamedTuple):
    """One event of a partition, its probability, and the conditional probability of something else given it."""

    event: sp.Basic
    probability: sp.Expr
    conditional: sp.Expr

    def term(self) -> Formula:
        return show(self.probability) * show(self.conditional)


def is_long(variables: Sequence[Variable]) -> bool:
    """Whether the variables have a sequence whose terms depend on others, too long to go through by cases."""
    chained = {v.siblings[0].index for v in variables if any(parent.index is not None for parent in v.parents)}
    return len(chained - {None}) > thresholds.LONGEST_CHAIN_BY_CASES


def sampled(keys: Sequence[JointValue]) -> list[JointValue]:
    """The cases that are worked out one by one: all or, of many, the first few and the last."""
    most = thresholds.MOST_CASES_WRITTEN
    return list(keys) if len(keys) <= most + 1 else [*keys[:most], keys[-1]]


def worth_explaining(conditionals: Sequence[Asked]) -> list[Asked]:
    """The cases' conditional probabilities that are not 0 or 1: each if the cases are few, and else the first."""
    doubtful = [conditional for conditional in conditionals if conditional.value not in (0, 1)]
    return doubtful if len(conditionals) <= thresholds.MOST_PREMISES_EXPLAINED else doubtful[:1]


def tree(known: KnownResult, event: sp.Basic, cases: Sequence[Case]) -> Steps:
    """The probability tree of a few cases and an event, if the user asked this very question."""
    if known.depth or len(cases) > thresholds.MOST_TREE_BRANCHES:
        return []
    problem = known.problem
    opposite = problem.show(negation(event)) if event.is_Relational else phrase("finite.otherwise")
    branches = []
    for case in cases:
        leaves = Branch(problem.show(event), case.conditional), Branch(opposite, neat(1 - case.conditional))
        possible = tuple(leaf for leaf in leaves if leaf.probability != 0)
        branches.append(Branch(problem.show(case.event), case.probability, possible))
    return [step("finite.tree", Tree(tuple(branches)), detail=True)]


def over_cases(problem: Problem, causes: Sequence[sp.Basic], event: sp.Basic | Formula) -> Formula:
    """The law of total probability, as a sum over the values of the causes."""
    index = free_letter(problem, "cuvwabs", *causes, *([event] if isinstance(event, sp.Basic) else []))
    case = relation(point([problem.show(cause) for cause in causes]), "=", index)
    within = replace(problem, supposed=(case, *problem.supposed))
    return Operator("sum", problem.head("P", case) * within.head("P", event), index)


def _cases(parts: Sequence[Asked], conditionals: Sequence[Asked]) -> list[Case]:
    return [Case(part.event, part.value, then.value) for part, then in zip(parts, conditionals, strict=True)]


def _total_step(asked: Asked, formula: Formula, cases: Sequence[Case], count: int, causes: Formula) -> Step:
    """The sum over all `count` cases. The engine adds those that were not worked out."""
    elsewhere = all_of([asked.event, *(negation(case.event) for case in cases)])
    rest = asked.cheap_probability(elsewhere) if count > len(cases) else 0
    numbers, result = added(cases, thresholds.MOST_CASES_WRITTEN, Case.term), total([*map(Case.term, cases), rest])
    return asked.final_step("finite.total_probability", formula, numbers, result=result, causes=causes)


def by_cases(asked: Asked, causes: Sequence[sp.Basic], before: Steps | None = None) -> Steps:
    """A case for each value of the causes. `before` explains their probabilities; without it the first is explained."""
    problem, most = asked.problem, thresholds.MOST_CASES_WRITTEN if asked.depth else thresholds.MOST_HYPOTHESES
    keys = list(small_table(problem, causes, most))
    parts = [asked.subquestion(taking(causes, key)) for key in sampled(keys)]
    conditionals = [asked.subquestion(asked.event, given(part.problem, part.event)) for part in parts]
    cases = _cases(parts, conditionals)
    if len(cases) <= thresholds.MOST_PREMISES_EXPLAINED:
        formula = total(part.head * then.head for part, then in zip(parts, conditionals, strict=True))
    else:
        formula = over_cases(problem, causes, asked.event)
    premises = map(Asked.steps, worth_explaining(conditionals))
    return [
        *(parts[0].steps() if before is None else before),
        *(said for steps in premises if not circular(steps) for said in steps),
        *tree(asked, asked.event, cases),
        _total_step(asked, formula, cases, len(keys), listed(map(problem.show, causes))),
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
    statistic = summary(*mentions, *(part for variable in variables for part in template(variable.law).parameters))
    causes = [p for p in parents if len(tally(problem, [p], effort=thresholds.PREMISE_EFFORT).weights) > 1]
    if causes and statistic is not None:
        named = {node.value: node.name for node in spellings(v.law.written for v in variables) if node.definition}
        return by_cases(replace(asked, problem=replace(problem, names={**named, **problem.names})), [statistic])
    return by_cases(asked, causes) if causes and not mentions else None


def by_first_draw(asked: Asked) -> Steps | None:
    """The second draw from an urn of a few kinds, as a first course finds it."""
    variable, *others = variables_in(asked.event)
    small = isinstance(variable.law, Draw) and len(variable.law.values) <= thresholds.MOST_TREE_BRANCHES
    if others or asked.depth or has_evidence(asked.problem) or not small or variable.position != 1 or variable.parents:
        return None
    return by_cases(asked, variable.siblings[:1])


def by_shared_variable(asked: Asked) -> Steps | None:
    """Events, or the terms of a sum, that are independent once a variable which they all mention has a value."""
    event = asked.event
    parts = event.args if isinstance(event, sp.And | sp.Or) else sp.Add.make_args(subjects(event)[0])
    shared = _most_mentioned_variable(event) if len(parts) > 2 else None
    if shared is None or not all(part.has(shared) for part in parts):
        return None
    others = [other for part in parts for other in sources(part) - {shared}]
    return _by_substituting(asked, shared) if len(set(others)) == len(others) else None


def by_any_variable(asked: Asked) -> Steps | None:
    """A few variables with too many outcomes to list, which are few enough once one of them has a value."""
    if asked.depth > 1 or not 2 < len(variables_in(asked.event)) <= thresholds.MOST_VARIABLES_BY_CASES:
        return None
    variable = _most_mentioned_variable(asked.event)
    return None if variable is None else _by_substituting(asked, variable)


def _most_mentioned_variable(event: sp.Basic) -> Variable | None:
    """None unless the event has several variables, all independent."""
    variables = variables_in(event)
    if len(variables) < 2 or any(variable.parents or variable.siblings[1:] for variable in variables):
        return None
    return max(variables, key=Counter(sp.preorder_traversal(event)).__getitem__)


def by_one_side(asked: Asked) -> Steps | None:
    """A comparison of two independent quantities, with a case for each value of the second."""
    sides = list(asked.event.args) if asked.event.is_Relational else []
    apart = len(sides) == 2 and all(map(variables_in, sides)) and len(independent_groups(sides)) == 2
    return _by_substituting(asked, sides[1]) if apart else None


def _by_substituting(asked: Asked, quantity: sp.Basic) -> Steps:
    """A case for each value of a quantity that is independent of the rest of the event."""
    problem, name = asked.problem, asked.problem.show(quantity)
    keys = list(small_table(problem, [quantity], thresholds.MOST_HYPOTHESES))
    values = [value for (value,) in sampled(keys)]
    parts = [asked.subquestion(taking([quantity], [value])) for value in values]
    conditionals = [asked.subquestion(substituted(asked.event, {quantity: value})) for value in values]
    place = next((place for place, then in enumerate(conditionals) if then.value not in (0, 1)), 0)
    example = conditionals[place]
    return [
        step("finite.fix_value", quantity=name, value=values[place], event=example.problem.show(example.event)),
        *parts[place].steps(),
        *example.steps(),
        _total_step(asked, over_cases(problem, [quantity], asked.event), _cases(parts, conditionals), len(keys), name),
    ]
