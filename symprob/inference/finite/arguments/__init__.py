"""The teacher's argument for a value that has been found. Each number in it is computed from the model."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import relation
from symprob.derivation.steps import Step, chain, step
from symprob.exact.logic import is_condition
from symprob.families.discrete import Bernoulli, EquallyLikely
from symprob.families.distribution import Family
from symprob.families.tables import Draw
from symprob.inference.finite.arguments import aggregates, causes, counting, logic, stages
from symprob.inference.finite.arguments.asked import EFFORT, FAILURES, Asked, Steps, small_table, taking
from symprob.inference.finite.arguments.families import formula_step
from symprob.inference.finite.arguments.grids import law_grid, point
from symprob.inference.finite.measures import chance, has_evidence, ordered
from symprob.inference.finite.tally import tally
from symprob.inference.finite.values import symbolic
from symprob.model.problem import Problem
from symprob.model.variables import Variable, symbols_in, variables_in

_GIVEN_EVIDENCE = (logic.irrelevant, causes.stated_by_model, causes.bayes, logic.definition, causes.total_probability)
_WITHOUT_EVIDENCE = (
    causes.stated_by_model,
    logic.independent_parts,
    logic.stage_by_stage,
    aggregates.of_count,
    logic.union,
    causes.total_probability,
    counting.sample_space,
    aggregates.of_aggregate,
    counting.patterns,
    logic.multiplication,
    stages.by_stages,
)
_LARGEST_SPACE = 36


def _explain(asked: Asked) -> Steps:
    if not variables_in(asked.event):
        return [] if asked.depth else [asked.ending("finite.not_random")]
    for argument in _GIVEN_EVIDENCE if has_evidence(asked.problem) else _WITHOUT_EVIDENCE:
        with suppress(*FAILURES):
            if (steps := argument(asked)) is not None:
                return steps
    return [] if asked.depth else [asked.ending("finite.add_cases")]


def event_working(problem: Problem, event: sp.Basic, depth: int = 0) -> Steps:
    """The steps that lead to an event's probability."""
    return _explain(Asked(problem, event, chance(problem, event), depth, _explain))


def _declared_law(asked: Asked, quantities: Sequence[sp.Basic]) -> Steps | None:
    problem, first = asked.problem, quantities[0]
    if not isinstance(first, Variable) or first.siblings != tuple(quantities) or isinstance(first.law, Draw):
        return None
    if (law := causes.law_given(problem, first)) is None:
        return None
    if isinstance(law, Family) and not isinstance(law, Bernoulli | EquallyLikely):
        before = formula_step(asked, first, law, "finite.family_formula")
        return [*before, step("finite.formula_table", law_grid(problem, quantities))]
    return [step("finite.model_table", law_grid(problem, quantities))]


def _posterior_law(asked: Asked, quantities: Sequence[sp.Basic]) -> Steps | None:
    steps = causes.posterior_steps(asked, quantities) if all(q.is_Symbol for q in quantities) else None
    return steps and [*steps, step("finite.normalise", law_grid(asked.problem, quantities))]


def _collected_law(asked: Asked, quantities: Sequence[sp.Basic]) -> Steps | None:
    """Functions of a few variables, from the list of their outcomes."""
    problem, variables = asked.problem, variables_in(*quantities)
    derived = [quantity for quantity in quantities if quantity not in variables]
    if (
        not derived
        or len(variables) > 4
        or (len(quantities) == 1 and quantities[0].is_Add and None not in map(aggregates.event_of, quantities[0].args))
    ):
        return None
    space = small_table(problem, [*variables, *derived], _LARGEST_SPACE)
    if len(variables) == 2 and len(derived) == 1 and len(set(space.values())) == 1 and len(space) > 8:
        listing = [
            step(
                "finite.value_square",
                counting.value_square(problem, variables, derived[0], space),
                quantity=problem.show(derived[0]),
                size=len(space),
            )
        ]
    elif len(space) <= 16:
        listing = [
            *_before(asked, variables),
            step("finite.value_list", counting.value_list(problem, [*variables, *derived], space)),
        ]
    else:
        return None
    return [*listing, step("finite.collect", law_grid(problem, quantities))]


def _before(asked: Asked, variables: Sequence[Variable]) -> Steps:
    """The argument for one outcome of the variables, unless the model plainly gives it."""
    (key, *_) = small_table(asked.problem, variables, _LARGEST_SPACE)
    return asked.about(taking(variables, key)).steps()


def _formula_law(asked: Asked, quantities: Sequence[sp.Basic]) -> Steps | None:
    if has_evidence(asked.problem) or len(quantities) > 1:
        return None
    law = aggregates.aggregate_law(asked, quantities[0])
    return law and [*law.steps, step("finite.formula_table", law_grid(asked.problem, quantities))]


def _chain_law(asked: Asked, quantities: Sequence[sp.Basic]) -> Steps | None:
    problem = asked.problem
    if problem.samples or not causes.is_long(problem.variables(*quantities)):
        return None
    steps, count = stages.recurrence(problem.unconditioned, problem.condition, quantities)
    if has_evidence(problem):
        whole = chain(problem.unconditioned.head("P", problem.condition), tally(problem, quantities).evidence)
        return [
            *steps,
            step("finite.last_stage", whole, count=count),
            step("finite.normalise_stage", law_grid(problem, quantities)),
        ]
    return [*steps, step("finite.last_stage_table", law_grid(problem, quantities), count=count)]


def _law_by_example(asked: Asked, quantities: Sequence[sp.Basic]) -> Steps:
    found = ordered(asked.problem, quantities)
    event = taking(quantities, map(symbolic, next(iter(found.weights))))
    example = _explain(Asked(asked.problem, event, found.chance(next(iter(found.weights.values()))), 0, _explain))
    return [
        *example,
        step(
            "finite.likewise" if len(found.weights) > 1 else "finite.formula_table", law_grid(asked.problem, quantities)
        ),
    ]


def law_working(problem: Problem, quantities: Sequence[sp.Basic]) -> Steps:
    """The steps that lead to the joint table of some quantities."""
    asked = Asked(problem, sp.true, sp.S.One, 0, _explain)
    for argument in (_declared_law, _posterior_law, _collected_law, _formula_law, _chain_law):
        with suppress(*FAILURES):
            if steps := argument(asked, quantities):
                return steps
    return _law_by_example(asked, quantities)


def modes_working(problem: Problem, quantities: Sequence[sp.Basic], best: list[tuple[sp.Basic, ...]]) -> Steps:
    """The steps that lead to the likeliest joint values."""
    names = point([problem.show(quantity) for quantity in quantities])
    event = taking(quantities, best[0])
    peak = chain(problem.head("P", relation(names, "=", point(best[0]))), chance(problem, event))
    values = [relation(names, "=", point(key)) for key in best[:6]]
    with suppress(*FAILURES):
        if path := stages.viterbi(problem, quantities):
            return [*path, step("finite.trace_back", *values, peak)]
    with suppress(*FAILURES):
        tally(problem, quantities, effort=EFFORT / 10)
        return [*law_working(problem, quantities), step("finite.greatest_entry", peak, *values)]
    return [step("finite.best_histories", *values, peak)]


def _without_symbols(expression: sp.Basic) -> Iterator[sp.Basic]:
    """The largest random parts of an expression that have no symbol in them."""
    symbols = [symbol for symbol in symbols_in(expression) if not isinstance(symbol, Variable)]
    if not symbols:
        yield from [expression] if variables_in(expression) else []
    elif expression.is_Add and variables_in(free := expression.as_independent(*symbols)[0]):
        yield from (free, *_without_symbols(expression - free))
    else:
        yield from (part for argument in expression.args for part in _without_symbols(argument))


def pieces_working(question: str) -> Callable[[Problem, tuple[Any, ...], sp.Expr], Iterator[Step]]:
    """The working for a value in pieces: the table of what is random, then the cases of the symbols."""

    def working(problem: Problem, arguments: tuple[Any, ...], value: sp.Expr) -> Iterator[Step]:
        parts = _without_symbols(sp.Tuple(problem.condition, *arguments))
        quantities = list(dict.fromkeys(part for part in parts if is_condition(part) or isinstance(part, sp.Expr)))
        with suppress(*FAILURES):
            yield from law_working(replace(problem, condition=sp.true), quantities)
        line = chain(problem.head(question, *arguments), value)
        yield step("finite.pieces_undefined", line) if value.has(sp.nan) else step("finite.pieces", line)

    return working
