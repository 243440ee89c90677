"""Arguments from one variable's law: as the model states it, by total probability, and backwards by Bayes' rule."""

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from symprob.derivation.figures import Branch, Tree
from symprob.derivation.formula import Formula, Name, Operator, listed, phrase, product, quotient, relation, show
from symprob.derivation.steps import chain, step
from symprob.exact.logic import all_of, conjuncts, negation, substituted
from symprob.families.distribution import Distribution
from symprob.families.tables import Determined, Draw
from symprob.inference.finite.arguments.asked import EFFORT, Asked, Steps, added, given, small_table, taking
from symprob.inference.finite.arguments.families import by_law
from symprob.inference.finite.arguments.grids import cell, long_grid, point
from symprob.inference.finite.circuit import Circuit
from symprob.inference.finite.kernels import filled, template
from symprob.inference.finite.tally import tally
from symprob.inference.finite.values import Judge
from symprob.inference.finite.weights import Ring, neat
from symprob.inference.rules.structure import parents_in, sources
from symprob.model.problem import Problem
from symprob.model.variables import Variable, ancestry, variables_in

_MOST_CASES = 12
_MOST_HYPOTHESES = 300
_MOST_EXPLAINED = 3
_MOST_BRANCHES = 4
LONG_CHAIN = 3


def law_given(problem: Problem, variable: Variable) -> Distribution | None:
    """The variable's law, if the evidence fixes its parameters and says nothing else about it."""
    if isinstance(variable.law, Determined) or variable.siblings[0] in sources(problem.condition):
        return None
    parameters = template(variable.law)[1]
    if not parameters:
        return variable.law
    laws = {filled(variable.law, key) for key in tally(problem, parameters, effort=EFFORT).weights}
    return laws.pop() if len(laws) == 1 else None


def stated_by_model(asked: Asked) -> Steps | None:
    problem, (variable, *others) = asked.problem, variables_in(asked.event)
    if isinstance(variable.law, Draw) and not others:
        return _from_urn(asked, variable, variable.law)
    if any(other not in variable.siblings for other in others) or isinstance(variable.law, Draw):
        return None
    law = law_given(problem, variable)
    return law and by_law(asked, variable.point, law, stated=not variable.parents)


def _from_urn(asked: Asked, variable: Variable, law: Draw) -> Steps | None:
    """Whichever draw it is, it is equally likely to be any item that the condition has not placed."""
    seen = conjuncts(asked.problem.condition)
    draws = [variables_in(part) for part in seen]
    if variable.parents or any(
        len(drawn) != 1 or drawn[0] not in variable.siblings or variable in drawn for drawn in draws
    ):
        return None
    fits = [substituted(asked.event, {variable: value}) for value in law.values]
    favourable = sp.Add(*(count for count, fit in zip(law.weights, fits, strict=True) if fit is sp.true))
    for part, (drawn,) in zip(seen, draws, strict=True):
        kinds = {
            fit
            for value, fit in zip(law.values, fits, strict=True)
            if substituted(part, {drawn: value}) is not sp.false
        }
        if len(kinds) > 1:
            return None
        favourable -= sp.true in kinds
    left = law.size - len(seen)
    if neat(favourable / left - asked.value) != 0:
        return None
    if seen:
        return [asked.ending("finite.urn_after", quotient(favourable, left), left=left, favourable=favourable)]
    if variable.position == 0:
        return [asked.ending("finite.urn", quotient(favourable, left), left=left, favourable=favourable)]
    if variable.position == 1 and len(law.values) <= _MOST_BRANCHES and not asked.depth:
        return by_cases(asked, [variable.siblings[0]])
    return [asked.ending("finite.urn_any_draw", quotient(favourable, left), left=left, favourable=favourable)]


def _tree(asked: Asked, event: sp.Basic, stages: list[tuple[sp.Basic, sp.Expr, sp.Expr]]) -> Steps:
    """A tree for a few cases, each with its probability and that of the event given it."""
    if asked.depth or len(stages) > _MOST_BRANCHES:
        return []
    problem = asked.problem
    opposite = problem.show(negation(event)) if event.is_Relational else phrase("finite.otherwise")
    outcomes = problem.show(event), opposite
    branches = (
        Branch(
            problem.show(case),
            prior,
            tuple(Branch(o, p) for o, p in zip(outcomes, (then, neat(1 - then)), strict=True) if p != 0),
        )
        for case, prior, then in stages
    )
    return [step("finite.tree", Tree(tuple(branches)), detail=True)]


def by_cases(asked: Asked, causes: Sequence[sp.Basic]) -> Steps:
    """The law of total probability, over the values of the causes."""
    problem = asked.problem
    table = small_table(problem, causes, _MOST_CASES if asked.depth else _MOST_HYPOTHESES)
    keys = list(table) if len(table) <= _MOST_CASES else [*list(table)[:_MOST_CASES], list(table)[-1]]
    cases = [asked.about(taking(causes, key)) for key in keys]
    thens = [asked.about(asked.event, given(case.problem, case.event)) for case in cases]
    pairs = list(zip(cases, thens, strict=True))
    heads = (
        added(pairs, 3, lambda pair: pair[0].head * pair[1].head)
        if len(pairs) <= 3
        else _over(problem, causes, asked.event)
    )
    numbers = added(pairs, _MOST_CASES, lambda pair: show(pair[0].value) * pair[1].value)
    before = (
        posterior_steps(asked, causes)
        if problem.samples
        else cases[0].steps() + (cases[1].steps() if len(cases) == 2 and len(causes) > 1 else [])
    )
    within = [
        said for then in thens[: _MOST_EXPLAINED if len(thens) <= _MOST_EXPLAINED else 1] for said in then.steps()
    ]
    tree = _tree(asked, asked.event, [(case.event, case.value, then.value) for case, then in pairs])
    last = asked.ending("finite.total_probability", heads, numbers, causes=listed(map(problem.show, causes)))
    return [*(before or []), *within, *tree, last]


def _general_case(problem: Problem, causes: Sequence[sp.Basic]) -> Formula:
    return relation(point([problem.show(cause) for cause in causes]), "=", Name("c"))


def _over(problem: Problem, causes: Sequence[sp.Basic], event: sp.Basic | Formula) -> Formula:
    case = _general_case(problem, causes)
    within = given(replace(problem, names={**problem.names, (stand_in := sp.Eq(sp.Dummy(), 0)): case}), stand_in)
    return Operator("sum", problem.head("P", case) * within.head("P", event), Name("c"))


def total_probability(asked: Asked) -> Steps | None:
    """Cases by the parents of the event's variables, unless those are the end of a long chain."""
    problem, variables = asked.problem, variables_in(asked.event)
    parents = parents_in([s.variable for s in problem.samples] or variables)
    causes = sorted(parents, key=lambda variable: variable.serial)
    if not causes or any(isinstance(v.law, Determined) for v in variables) or is_long(problem.variables(asked.event)):
        return None
    if problem.samples:
        return by_cases(asked, causes) if len(small_table(problem, causes, _MOST_HYPOTHESES)) > 1 else None
    if len(variables) == 1 and len(causes) > 1 and len(parameters := template(variables[0].law)[1]) == 1:
        # Where many parents matter only through their total or the like, the cases are its values.
        inner = [part for part in sp.preorder_traversal(parameters[0]) if part.is_Add and len(variables_in(part)) > 2]
        causes = (
            [sp.Add(*(term.as_coeff_Mul()[1] for term in inner[0].args if not term.is_number))] if inner else causes
        )
        if len(tally(problem, [*causes, *parameters], effort=EFFORT).weights) > len(
            small_table(problem, causes, _MOST_HYPOTHESES)
        ):
            return None
    return by_cases(asked, causes)


def is_long(variables: Sequence[Variable]) -> bool:
    """Whether the variables are a sequence in which terms depend on earlier ones, too long to go through by cases."""
    return (
        len({v.index for v in variables if v.index is not None and any(p.index is not None for p in v.parents)})
        >= LONG_CHAIN
    )


def _likelihood(
    asked: Asked, background: Problem, effect: sp.Basic, case: sp.Basic, prior: sp.Expr
) -> tuple[Formula, sp.Expr, Steps]:
    """The probability of the evidence in one case: as it is written, its value, and the argument for it."""
    problem = asked.problem
    if not problem.samples:
        then = asked.about(effect, given(background, case))
        return show(then.value), then.value, then.steps() if asked.depth == 0 else []
    joint = tally(problem.given(case), effort=EFFORT).evidence
    value = neat(joint / (prior * tally(background, effort=EFFORT).evidence))
    circuit, factors = Circuit((), Judge(problem.ranges), Ring(64), {}), []
    for sample in problem.samples:
        law = law_given(background.given(case), sample.variable)
        factors += circuit.factors(sample, law) if law else [(value, 1)]
    if len(factors) > 6 or neat(sp.Mul(*(base**count for base, count in factors)) - value) != 0:
        return show(value), value, []
    return product(show(base) ** count if count != 1 else base for base, count in factors), value, []


def posterior_steps(asked: Asked, causes: Sequence[sp.Basic]) -> Steps | None:
    """The table of prior times likelihood, and its total, if the evidence comes after the causes in the model."""
    problem, variables = asked.problem, set(variables_in(*causes))
    effects = [part for part in conjuncts(problem.condition) if _follows(variables_in(part), variables)]
    rest = all_of(part for part in conjuncts(problem.condition) if part not in effects)
    sampled = any(variables & set(ancestry(sample.variable.parents)) for sample in problem.samples)
    if not (sampled if problem.samples else effects) or is_long(problem.variables(*causes)):
        return None
    background, effect = replace(problem, condition=rest, samples=()), all_of(effects)
    seen = replace(problem, condition=effect).evidence
    priors, rows, products, before, stages = small_table(background, causes, _MOST_HYPOTHESES), [], [], [], []
    for place, (key, prior) in enumerate(priors.items()):
        if len(priors) > _MOST_CASES and _MOST_CASES <= place < len(priors) - 1:
            continue
        case = taking(causes, key)
        written, likelihood, steps = _likelihood(asked, background, effect, case, prior)
        before += steps if len(priors) <= _MOST_EXPLAINED or not place else []
        rows.append([*map(cell, causes, key), prior, written, neat(prior * likelihood)])
        products.append(show(prior) * likelihood)
        stages.append((case, prior, likelihood))
    header = [*map(problem.show, causes), phrase("finite.prior"), phrase("finite.likelihood"), phrase("finite.product")]
    whole = neat(tally(problem).evidence / tally(background).evidence)
    words = {"causes": listed(map(problem.show, causes)), "evidence": seen}
    return [
        *before,
        *([] if problem.samples else _tree(asked, effect, stages)),
        step("finite.bayes_table", long_grid(header, rows, _MOST_CASES), **words),  # type: ignore[arg-type]
        step(
            "finite.evidence",
            chain(background.head("P", seen), _over(background, causes, seen), added(products, _MOST_CASES), whole),
        ),
    ]


def _follows(effects: Sequence[Variable], causes: set[Variable]) -> bool:
    """Whether the effects depend on the causes, or are later draws from their urn."""
    if causes & set(effects):
        return False
    later = any(
        isinstance(c.law, Draw)
        and len(c.law.values) <= _MOST_BRANCHES
        and len(effects) == 1
        and c in effects[0].siblings[: effects[0].position]
        for c in causes
    )
    return later or bool(causes & set(ancestry(effects)))


def bayes(asked: Asked) -> Steps | None:
    problem, causes = asked.problem, variables_in(asked.event)
    if problem.samples and not set(causes) <= set(ancestry(parents_in([s.variable for s in problem.samples]))):
        return None
    if not (table := posterior_steps(asked, causes)):
        return None
    evidence = table[-1].lines[0]
    whole, seen = evidence.links[-1], table[-2].words["evidence"]
    background = replace(
        problem,
        samples=(),
        condition=all_of(p for p in conjuncts(problem.condition) if not _follows(variables_in(p), set(causes))),
    )
    prior = asked.about(asked.event, background)
    joint = neat(asked.value * whole.value)
    formula = quotient(prior.head * given(background, asked.event).head("P", seen), evidence.head)
    single = prior.value != 0 and len(small_table(background.given(asked.event), causes, _MOST_HYPOTHESES)) == 1
    numbers = quotient(show(prior.value) * neat(joint / prior.value) if single else joint, whole)
    return [*table, asked.ending("finite.bayes" if single else "finite.bayes_rows", formula, numbers)]
