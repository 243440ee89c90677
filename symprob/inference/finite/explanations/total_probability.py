"""Explanations by the law of total probability."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from symprob.derivation.figures import Tree, TreeBranch
from symprob.derivation.formula import Formula, Name, Operator, listed, phrase, relation, show, total, with_condition
from symprob.derivation.steps import Step, chain, step
from symprob.exact.logic import Choice, all_of, negation, substituted
from symprob.families.discrete import Bernoulli, Binomial, EquallyLikely, Hypergeometric
from symprob.families.listed_laws import Determined, Draw
from symprob.inference.finite.engine.conditional_tables import law_template
from symprob.inference.finite.engine.joint_weights import joint_weights
from symprob.inference.finite.engine.weights import lowest_terms
from symprob.inference.finite.explanations.abridging import abridged_sum, written_point
from symprob.inference.finite.explanations.known_results import (
    KnownProbability,
    KnownResult,
    Steps,
    free_letter,
    given_first,
    small_table,
    uses_joint_probability,
)
from symprob.inference.finite.explanations.mass_functions import mass_term
from symprob.inference.finite.expression_forms import compared_quantities, event_of_values, sole_aggregate
from symprob.inference.rules.model_structure import independent_groups, parents_in, underlying_draws
from symprob.model.law_questions import Outcome
from symprob.model.opening_steps import user_spellings
from symprob.model.problem import Problem
from symprob.model.variables import Variable, variables_in
from symprob.thresholds import finite as thresholds


class PartitionCase(NamedTuple):
    """One event of a partition, its probability, and the conditional probability of something else given it."""

    event: sp.Basic
    probability: sp.Expr
    conditional: sp.Expr

    def term(self) -> Formula:
        return show(self.probability) * show(self.conditional)


def has_long_chain(variables: Sequence[Variable]) -> bool:
    """Whether the variables have a sequence whose terms depend on others, too long to go through by cases."""
    chained = {v.siblings[0].index for v in variables if any(parent.index is not None for parent in v.parents)}
    return len(chained - {None}) > thresholds.LONGEST_CHAIN_BY_CASES


def cases_to_work_out(keys: Sequence[Outcome]) -> list[Outcome]:
    """The cases that are worked out one by one: all or, of many, the first few and the last."""
    most = thresholds.MOST_CASES_WRITTEN
    return list(keys) if len(keys) <= most + 1 else [*keys[:most], keys[-1]]


def worth_explaining(conditionals: Sequence[KnownProbability]) -> list[KnownProbability]:
    """The cases' conditional probabilities that are not 0 or 1: each if the cases are few, and else the first."""
    doubtful = [conditional for conditional in conditionals if conditional.value not in (0, 1)]
    return doubtful if len(conditionals) <= thresholds.MOST_TREE_BRANCHES else doubtful[:1]


def steps_of_partition(parts: Sequence[KnownProbability]) -> Steps:
    """The steps to the cases' own probabilities: each if the cases are few, and else the first."""
    explained = parts if len(parts) <= thresholds.MOST_TREE_BRANCHES else parts[:1]
    return [said for part in explained for said in part.steps()]


def formula_for_every_case(problem: Problem, causes: Sequence[sp.Basic], event: sp.Basic) -> Steps:
    """P(Y = y | X = x) as one formula in x, where X is a parameter of Y's family; no steps for any other event."""
    child = event.lhs if isinstance(event, sp.Eq) and event.rhs.is_Integer and not problem.has_evidence else None
    if not isinstance(child, Variable) or child.parents != list(causes) or causes[1:]:
        return []
    has_formula = isinstance(child.law, Binomial | Hypergeometric | EquallyLikely)
    if not has_formula or sp.Tuple(*child.law.parameters).has(Choice):
        return []
    index = sp.Symbol(_index_of_cases(problem, causes, event).name, real=True)
    case, law = relation(causes[0], "=", index), child.law.substituted({causes[0]: index})
    line = relation(replace(problem, supposed=(case,)).head("P", event), "=", mass_term(problem, law)(event.rhs))
    line = with_condition(line, law.support(event.rhs))
    return [step("finite.each_case", line, case=case, law=relation(child, "~", law.written))]


def _probability_tree(known: KnownResult, event: sp.Basic, cases: Sequence[PartitionCase]) -> Steps:
    """The probability tree of a few cases and an event, if the user asked this very question."""
    if known.depth or known.problem.has_evidence or len(cases) > thresholds.MOST_TREE_BRANCHES:
        return []
    problem = known.problem
    opposite = problem.show(negation(event)) if event.is_Relational else phrase("render.otherwise")
    if isinstance(event, sp.Eq) and isinstance(event.lhs, Variable) and isinstance(event.lhs.law, Bernoulli):
        opposite = relation(event.lhs, "=", 1 - event.rhs) if event.rhs in (0, 1) else opposite
    branches = []
    for case in cases:
        leaves = (
            TreeBranch(problem.show(event), case.conditional),
            TreeBranch(opposite, lowest_terms(1 - case.conditional)),
        )
        possible = tuple(leaf for leaf in leaves if leaf.probability != 0)
        branches.append(TreeBranch(problem.show(case.event), case.probability, possible))
    return [step("finite.tree", Tree(tuple(branches)), detail=True)]


def _index_of_cases(problem: Problem, causes: Sequence[sp.Basic], event: sp.Basic | Formula) -> Name:
    own = causes[0].stem[0].lower() if len(causes) == 1 and isinstance(causes[0], Variable) else ""
    return free_letter(
        problem, (own.strip("eo") or "k") + "cuvwabs", *causes, *([event] if isinstance(event, sp.Basic) else [])
    )


def total_probability_formula(problem: Problem, causes: Sequence[sp.Basic], event: sp.Basic | Formula) -> Formula:
    """The law of total probability, as a sum over the values of the causes."""
    index = _index_of_cases(problem, causes, event)
    case = relation(written_point([problem.show(cause) for cause in causes]), "=", index)
    within = replace(problem, supposed=(case, *problem.supposed))
    return Operator("sum", problem.head("P", case) * within.head("P", event), index)


def _cases(parts: Sequence[KnownProbability], conditionals: Sequence[KnownProbability]) -> list[PartitionCase]:
    return [PartitionCase(part.event, part.value, then.value) for part, then in zip(parts, conditionals, strict=True)]


def _total_step(
    asked: KnownProbability, formula: Formula, cases: Sequence[PartitionCase], count: int, causes: Formula
) -> Step:
    """The sum over all `count` cases. The engine adds those that were not worked out."""
    elsewhere = all_of([asked.event, *(negation(case.event) for case in cases)])
    rest = asked.cheap_probability(elsewhere) if count > len(cases) else 0
    numbers = abridged_sum(cases, thresholds.MOST_CASES_WRITTEN, PartitionCase.term)
    result = total([*map(PartitionCase.term, cases), rest])
    return asked.final_step("finite.total_probability", formula, numbers, result=result, causes=causes)


def _unchanged_by_evidence(
    asked: KnownProbability,
    causes: Sequence[sp.Basic],
    parts: Sequence[KnownProbability],
    conditionals: Sequence[KnownProbability],
) -> Steps:
    """That the evidence says nothing more about the event once its cause is known, if so it is in a few cases."""
    problem = asked.problem
    if not problem.has_evidence or len(parts) > thresholds.MOST_PREMISES_EXPLAINED:
        return []
    alone = [asked.subquestion(asked.event, given_first(problem.unconditioned, part.event)) for part in parts]
    pairs = list(zip(conditionals, alone, strict=True))
    if any(then.value != free.value for then, free in pairs):
        return []
    lines = (chain(then.head, free.head, free.value) for then, free in pairs)
    return [step("finite.independent_given_cause", *lines, causes=listed(map(problem.show, causes)))]


def _steps_of_cases(conditionals: Sequence[KnownProbability]) -> list[Steps]:
    """The steps to each conditional probability that has any. Beside those, a case that settles the event says so."""
    worked = [steps for then in worth_explaining(conditionals) if (steps := then.steps())]
    worked = [steps for steps in worked if not uses_joint_probability(steps)]
    if worked and len(conditionals) <= thresholds.MOST_TREE_BRANCHES:
        for then in (then for then in conditionals if then.value in (0, 1)):
            rule = "finite.certain_given" if then.value == 1 else "finite.impossible_given"
            line = chain(then.head, then.value)
            worked.append([step(rule, line, condition=then.problem.evidence, event=then.event_in_words)])
    return worked


def by_total_probability(asked: KnownProbability, causes: Sequence[sp.Basic], before: Steps | None = None) -> Steps:
    """A case for each value of the causes. `before` explains their probabilities; without it they are worked out."""
    problem, most = asked.problem, thresholds.MOST_CASES_WRITTEN if asked.depth else thresholds.MOST_HYPOTHESES
    keys = list(small_table(problem, causes, most))
    parts = [asked.subquestion(event_of_values(causes, key)) for key in cases_to_work_out(keys)]
    conditionals = [asked.subquestion(asked.event, given_first(part.problem, part.event)) for part in parts]
    cases = _cases(parts, conditionals)
    if many := len(cases) > thresholds.MOST_PREMISES_EXPLAINED:
        formula = total_probability_formula(problem, causes, asked.event)
    else:
        formula = total(part.head * then.head for part, then in zip(parts, conditionals, strict=True))
    if many and (general := formula_for_every_case(problem, causes, asked.event)):
        opening = parts[0].steps() if before is None else before
        return [*opening, *general, _total_step(asked, formula, cases, len(keys), problem.show(causes[0]))]
    premises = _steps_of_cases(conditionals)
    return [
        *(steps_of_partition(parts) if before is None else before),
        *(said for steps in premises for said in steps),
        *([] if premises else _unchanged_by_evidence(asked, causes, parts, conditionals)),
        # A tree would only repeat the cases if each has been worked out.
        *(_probability_tree(asked, asked.event, cases) if len(premises) < len(cases) else []),
        _total_step(asked, formula, cases, len(keys), listed(map(problem.show, causes))),
    ]


def by_parents(asked: KnownProbability) -> Steps | None:
    """A case for each value of the parents of the event's variables, where the evidence is not about those."""
    problem, variables = asked.problem, variables_in(asked.event)
    parents = sorted(parents_in(variables), key=lambda variable: variable.serial)
    if set(variables) & underlying_draws(problem.condition) or problem.samples:
        return None
    if any(isinstance(v.law, Determined) for v in variables) or has_long_chain(problem.variables(asked.event)):
        return None
    # An event that mentions parents too has to do so through the total that the laws depend on.
    mentions = [part for part in compared_quantities(asked.event) if set(variables_in(part)) & set(parents)]
    statistic = sole_aggregate(
        *mentions, *(part for variable in variables for part in law_template(variable.law).parameters)
    )
    causes = [p for p in parents if len(joint_weights(problem, [p], effort=thresholds.PREMISE_EFFORT).weights) > 1]
    if causes and statistic is not None:
        named = {node.value: node.name for node in user_spellings(v.law.written for v in variables) if node.definition}
        return by_total_probability(
            replace(asked, problem=replace(problem, names={**named, **problem.names})), [statistic]
        )
    return by_total_probability(asked, causes) if causes and not mentions else None


def by_first_draw(asked: KnownProbability) -> Steps | None:
    """The second draw from an urn of a few kinds, as a first course finds it."""
    variable, *others = variables_in(asked.event)
    small = isinstance(variable.law, Draw) and len(variable.law.values) <= thresholds.MOST_TREE_BRANCHES
    if others or asked.depth or asked.problem.has_evidence or not small or variable.position != 1 or variable.parents:
        return None
    return by_total_probability(asked, variable.siblings[:1])


def by_shared_variable(asked: KnownProbability) -> Steps | None:
    """Events, or the terms of a sum, that are independent once a variable which they all mention has a value."""
    event = asked.event
    parts = event.args if isinstance(event, sp.And | sp.Or) else sp.Add.make_args(compared_quantities(event)[0])
    shared = _most_mentioned_variable(event) if len(parts) > 2 else None
    if shared is None or not all(part.has(shared) for part in parts):
        return None
    others = [other for part in parts for other in underlying_draws(part) - {shared}]
    return _by_substituting(asked, shared) if len(set(others)) == len(others) else None


def by_any_variable(asked: KnownProbability) -> Steps | None:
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


def by_one_side(asked: KnownProbability) -> Steps | None:
    """A comparison of two independent quantities, with a case for each value of the second."""
    sides = list(asked.event.args) if asked.event.is_Relational else []
    apart = len(sides) == 2 and all(map(variables_in, sides)) and len(independent_groups(sides)) == 2
    return _by_substituting(asked, sides[1]) if apart else None


def _by_substituting(asked: KnownProbability, quantity: sp.Basic) -> Steps:
    """A case for each value of a quantity that is independent of the rest of the event."""
    problem, name = asked.problem, asked.problem.show(quantity)
    keys = list(small_table(problem, [quantity], thresholds.MOST_HYPOTHESES))
    values = [value for (value,) in cases_to_work_out(keys)]
    parts = [asked.subquestion(event_of_values([quantity], [value])) for value in values]
    conditionals = [asked.subquestion(substituted(asked.event, {quantity: value})) for value in values]
    place = next((place for place, then in enumerate(conditionals) if then.value not in (0, 1)), 0)
    example = conditionals[place]
    opening = step("finite.fix_value", quantity=name, value=values[place], event=example.problem.show(example.event))
    formula = total_probability_formula(problem, [quantity], asked.event)
    last = _total_step(asked, formula, _cases(parts, conditionals), len(keys), name)
    return [opening, *parts[place].steps(), *example.steps(), last]
