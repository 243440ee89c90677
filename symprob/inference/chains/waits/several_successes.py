"""The wait for several successes: a sum of geometric waits, whose probabilities count the successes by a time."""

from collections.abc import Callable
from functools import partial
from typing import Any

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import Name, quotient, relation, show, total
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.logic import compare
from symprob.families.by_formula import Mass
from symprob.families.discrete import Binomial, Geometric, NegativeBinomial, Pascal
from symprob.inference.chains.working.state_names import numbered
from symprob.inference.finite.engine.weights import lowest_terms
from symprob.inference.rules.family_sums import new_variable, unused_letter
from symprob.inference.rules.reductions import Reduction, answer_by_reduction, fixed_steps
from symprob.inference.tails import written_density
from symprob.model.law_questions import DistributionOf, ProbabilityOf
from symprob.model.moment_questions import MeanOf, VarianceOf
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.variables import draw, variables_in


def by_counting_successes(
    problem: Problem, question: Question[Any], time: sp.Expr, number: sp.Expr, chance: Derived[sp.Expr]
) -> Derived[Any] | None:
    """The mean, the variance, the law or a tail of the `time` of success `number`; each trial has this `chance`."""
    target = question.targets[0]
    if problem.has_evidence:
        return None
    if isinstance(question, MeanOf | VarianceOf) and target == time:
        return _moment(problem, question, number, chance)
    if isinstance(question, DistributionOf) and question.targets == (time,):
        k = sp.Symbol(unused_letter(problem, question.parts, "knj"), integer=True)
        possible = compare(k, ">=", number)
        mass = _mass(problem.assuming(possible), ProbabilityOf(compare(time, "==", k)), number, chance)
        return Derived(Mass(k, mass.value, possible), lambda: [mass])
    if not (isinstance(question, ProbabilityOf) and isinstance(target, Relational) and target.lhs == time):
        return None
    trials = target.rhs - int(target.rel_op in ("<", ">="))
    if variables_in(trials) or not trials.is_integer:
        return None
    is_long_enough = problem.ranges.holds(compare(trials, ">=", number))
    if target.rel_op == "==" and is_long_enough is not False:
        return _mass(problem, question, number, chance)
    if target.rel_op == "!=" or not is_long_enough:
        return None
    stated = partial(step, "chains.successes_by", trials=trials, successes=number)
    return by_binomial_count(problem, question, trials, chance, stated, ">=" if "<" in target.rel_op else "<", number)


def by_binomial_count(
    problem: Problem,
    question: Question[sp.Expr],
    trials: sp.Expr,
    chance: Derived[sp.Expr],
    stated: Callable[..., Step],
    sign: str,
    successes: sp.Expr,
) -> Derived[sp.Expr]:
    """The probability of an event that compares the number of successes in some trials with `successes`."""
    count = new_variable(problem, question.parts, Binomial.of(trials, chance.value), "KUR")
    working = fixed_steps(chance, stated(relation(count, "~", count.law.written), count=count))
    reduction = Reduction(problem.unconditioned, (compare(count, sign, successes),), working)
    return answer_by_reduction(problem, question, reduction)


def _moment(problem: Problem, question: Question[Any], number: sp.Expr, chance: Derived[sp.Expr]) -> Derived[sp.Expr]:
    p, stage = chance.value, Geometric(chance.value)
    if isinstance(question, MeanOf):
        key, each, value = "chains.geometric_means", quotient(1, p), stage.mean()
    else:
        key, each, value = "chains.geometric_variances", quotient(show(1) - p, show(p) ** 2), stage.variance()
    value = lowest_terms(number * value)
    letter, j = unused_letter(problem, question.parts, "WGV"), Name("j")
    waits = relation(problem.show(question.targets[0]), "=", total(numbered(letter, sp.S.One, number)))
    stages = step("chains.stages", waits, relation(Name(letter, j), "~", stage.written), wait=Name(letter, j), j=j)
    last = step(key, chain(question.head(problem), show(number) * each, value))
    return Derived(value, fixed_steps(chance, stages, last))


def _mass(problem: Problem, question: ProbabilityOf, number: sp.Expr, chance: Derived[sp.Expr]) -> Derived[sp.Expr]:
    p, trials = chance.value, question.event.rhs
    value = (wait := Pascal.of(number, p)).density(trials)
    if trials.is_number:
        # The family's own mass keeps huge powers unexpanded.
        (failures,) = draw(NegativeBinomial.of(number, p), [("F", None)])
        value = problem.solve(ProbabilityOf(compare(failures, "==", trials - number))).value
    possible = compare(trials, ">=", number)
    supposed = [] if problem.ranges.holds(possible) else [step("chains.case", condition=possible)]
    line = chain(question.head(problem), written_density(wait, trials), value)
    last = step("chains.last_success", line, trials=trials, before=trials - 1, successes=number - 1)
    whole = sp.Piecewise((value, possible), (0, True)) if supposed else value
    return Derived(whole, fixed_steps(chance, *supposed, last))


def problem_of_points(
    problem: Problem, question: ProbabilityOf, successes: sp.Expr, failures: sp.Expr, chance: Derived[sp.Expr]
) -> Derived[sp.Expr]:
    """The probability of so many successes before so many failures."""
    trials = successes + failures - 1
    stated = partial(step, "chains.points", trials=trials, successes=successes, failures=failures)
    return by_binomial_count(problem, question, trials, chance, stated, ">=", successes)
