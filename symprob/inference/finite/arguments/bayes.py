"""Bayes' rule, with the table of prior times likelihood."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import sympy as sp

from symprob.derivation.formula import Formula, listed, phrase, product, quotient, show
from symprob.derivation.steps import chain, step
from symprob.exact.logic import all_of, conjuncts
from symprob.families.tables import Draw
from symprob.inference.finite.arguments import cases
from symprob.inference.finite.arguments.asked import EFFORT, Asked, Steps, added, given, small_table, taking
from symprob.inference.finite.arguments.grids import cell, law_grid, long_grid
from symprob.inference.finite.arguments.stated import law_given
from symprob.inference.finite.engine.circuit import Circuit
from symprob.inference.finite.engine.tally import tally
from symprob.inference.finite.engine.values import Judge
from symprob.inference.finite.engine.weights import Ring, neat
from symprob.inference.finite.terms import summary
from symprob.inference.rules.structure import parents_in
from symprob.model.problem import Problem
from symprob.model.variables import Variable, ancestry, variables_in

_MOST_FACTORS = 6


@dataclass(frozen=True)
class _Update:
    """The evidence split into the `effect` of some causes, written `seen`, and a `background` that is not one."""

    background: Problem
    effect: sp.Basic
    seen: Formula | None
    whole: sp.Expr


def _follows(effects: Sequence[Variable], causes: Sequence[Variable]) -> bool:
    """Whether the effects depend on the causes, or are a later draw from their small urn."""
    if set(causes) & set(effects):
        return False
    drawn = effects[0].siblings[: effects[0].position] if len(effects) == 1 and isinstance(effects[0].law, Draw) else ()
    early = [cause for cause in causes if cause in drawn and len(cause.law.outcomes() or ()) <= cases.MOST_BRANCHES]
    return bool(early or set(causes) & set(ancestry(effects)))


def _update(problem: Problem, causes: Sequence[Variable]) -> _Update | None:
    effects = [part for part in conjuncts(problem.condition) if _follows(variables_in(part), causes)]
    behind = ancestry(parents_in([sample.variable for sample in problem.samples]))
    if not (set(causes) <= set(behind) if problem.samples else effects) or cases.is_long(problem.variables(*causes)):
        return None
    rest = all_of(part for part in conjuncts(problem.condition) if part not in effects)
    background = replace(problem, condition=rest, samples=())
    whole = neat(tally(problem).evidence / tally(background).evidence)
    return _Update(
        background, all_of(effects), replace(problem, condition=all_of(effects), supposed=()).evidence, whole
    )


def _of_samples(problem: Problem, within: Problem, value: sp.Expr) -> Formula:
    """The likelihood as a product over the observed values, if the case fixes their law."""
    circuit, factors = Circuit((), Judge(problem.ranges), Ring(64), {}), []
    for sample in problem.samples:
        if (law := law_given(within, sample.variable)) is None:
            return show(value)
        factors += circuit.factors(sample, law)
    if len(factors) > _MOST_FACTORS or neat(sp.Mul(*(base**count for base, count in factors)) - value) != 0:
        return show(value)
    return product(show(base) ** count if count != 1 else base for base, count in factors)


def _table(asked: Asked, causes: Sequence[sp.Basic], update: _Update) -> Steps:
    problem, background = asked.problem, update.background
    priors = small_table(background, causes, cases.MOST_HYPOTHESES)
    rows, branches, before = [], [], list[Steps]()
    for key in cases.sampled(list(priors)):
        case = taking(causes, key)
        if problem.samples:
            joint = tally(problem.given(case), effort=EFFORT).evidence / tally(background).evidence
            likelihood = neat(joint / priors[key])
            written = _of_samples(problem, background.given(case), likelihood)
        else:
            then = asked.about(update.effect, given(background, case))
            likelihood, written = then.value, show(then.value)
            if likelihood not in (0, 1) and len(before) < (3 if len(priors) <= 3 else 1):
                before.append(then.steps())
        rows.append([*map(cell, causes, key), priors[key], written, neat(priors[key] * likelihood)])
        branches.append((case, priors[key], likelihood))
    names = list(map(problem.show, causes))
    header = [*names, phrase("finite.prior"), phrase("finite.likelihood"), phrase("finite.product")]
    numbers = added(branches, cases.MOST_CASES, lambda case: show(case[1]) * case[2])
    links = cases.over_cases(background, causes, update.seen), numbers, update.whole
    return [
        *asked.about(branches[0][0], background).steps(),
        *(said for steps in before for said in steps),
        *([] if problem.samples else cases.tree(asked, update.effect, branches)),
        step(
            "finite.bayes_table", long_grid(header, rows, cases.MOST_CASES), causes=listed(names), evidence=update.seen
        ),
        step("finite.evidence", chain(background.head("P", update.seen), *links)),
    ]


def bayes(asked: Asked) -> Steps | None:
    causes = variables_in(asked.event) if (total := summary(asked.event)) is None else [total]
    if (update := _update(asked.problem, variables_in(asked.event))) is None:
        return None
    background, joint = update.background, neat(asked.value * update.whole)
    prior = asked.about(asked.event, background)
    if prior.value == 0:
        return None
    formula = prior.head * given(background, asked.event).head("P", update.seen) / background.head("P", update.seen)
    if len(small_table(background.given(asked.event), causes, cases.MOST_HYPOTHESES)) > 1:
        last = asked.ending("finite.bayes_rows", formula, quotient(joint, update.whole))
    else:
        last = asked.ending("finite.bayes", formula, show(prior.value) * neat(joint / prior.value) / update.whole)
    return [*_table(asked, causes, update), last]


def posterior(asked: Asked, quantities: Sequence[sp.Basic]) -> Steps | None:
    """The conditional table of variables that the evidence depends on."""
    update = _update(asked.problem, quantities) if all(isinstance(q, Variable) for q in quantities) else None
    if update is None:
        return None
    return [*_table(asked, quantities, update), step("finite.normalise", law_grid(asked.problem, quantities))]


def prediction(asked: Asked) -> Steps | None:
    """An event given samples: the posterior of their parameters, and then a case for each of its values."""
    causes = sorted(parents_in([sample.variable for sample in asked.problem.samples]), key=lambda v: v.serial)
    before = posterior(asked, causes) if causes else None
    return before and cases.by_cases(asked, causes, before)
