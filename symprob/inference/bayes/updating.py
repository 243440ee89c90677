"""Bayesian updating: a problem with data becomes the same problem with posterior laws and no data."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Name, applied, joined_by, listed, phrase, relation, with_condition
from symprob.derivation.steps import Derived, Role, Step, step
from symprob.errors import ImpossibleEvidence, Undefined, Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.logic import all_of, conjuncts, substituted
from symprob.exact.names import unused_name
from symprob.families.bounded import Uniform
from symprob.families.by_formula import Density
from symprob.families.discrete import Poisson
from symprob.families.distribution import Distribution, Family
from symprob.families.listed_laws import Draw, Switch
from symprob.inference.bayes.bayes_table import find_posterior
from symprob.inference.bayes.belief import Posterior, PriorAndLikelihood
from symprob.inference.bayes.conditionals import InfiniteTotal
from symprob.inference.bayes.named_atoms import NormalisingConstant
from symprob.inference.bayes.observed_data import ObservedData, data_in
from symprob.inference.bayes.posterior_kernel import constant_and_kernel
from symprob.inference.rules.reductions import Reduction, answer_by_reduction
from symprob.inference.tails import written_density
from symprob.model.law_questions import DensityOf, DistributionOf
from symprob.model.likelihood.opening_lines import observation_law_steps, written_likelihood, written_mass
from symprob.model.likelihood.sample_statistics import statistics_steps
from symprob.model.parameter_ranges import improper_variables
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.variables import Variable, are_discrete, has_finite_support, new_copies, variables_in


def is_worked_by_kernel(problem: Problem, question: Question[Any]) -> bool:
    """False for a conditional density of a point chosen in two uniform stages, which books find as a quotient."""
    given = problem.condition
    is_general_value = isinstance(given, sp.Eq) and isinstance(given.lhs, Variable) and given.rhs.is_Symbol
    if not isinstance(question, DensityOf) or problem.samples or not is_general_value:
        return True
    are_plain = all(isinstance(parent.law, Uniform | Density) for parent in given.lhs.parents)
    return not (isinstance(given.lhs.law, Uniform) and are_plain and problem.restriction(*question.targets) is sp.true)


def update_on_data(problem: Problem, targets: Sequence[sp.Basic]) -> Reduction | None:
    """The question with the posterior in place of the prior, if `data_in` finds data to update on."""
    if (data := data_in(problem, targets)) is None:
        return None
    belief = prior_and_likelihood(problem, data, targets)
    if data.problem.ranges.empty or (found := _proper_posterior(belief, data)) is None:
        raise ImpossibleEvidence()
    replaced: dict[sp.Basic, sp.Basic] = {}
    for variables, law in found.laws.items():
        replaced |= new_copies(variables, law.substituted(replaced))
    replaced |= {variable: substituted(value, replaced) for variable, value in found.determined.items()}
    supposed = (belief.given,) if data.parameters or data.events is not sp.true else problem.supposed
    after = replace(data.problem.assuming(*found.provisos), supposed=supposed)
    after, asked = after.substituted(replaced, *data.targets)
    meanings = {symbol: statistic.stated for symbol, statistic in data.statistics.items()}
    meanings |= {
        c: c.value for law in found.laws.values() for c in sp.Tuple(*law.parameters).atoms(NormalisingConstant)
    }
    proviso = _proviso(problem, after.ranges, data)

    def working() -> Iterator[Step | Derived[Any]]:
        if proviso is not sp.true:
            yield step("bayes.possible", condition=proviso, role=Role.WORKING if data.parameters else Role.IDLE_DATA)
        yield from (*_likelihood_steps(problem, data, belief), found.working)

    return Reduction(after, asked, working, meanings, proviso)


def prior_and_likelihood(problem: Problem, data: ObservedData, targets: Sequence[sp.Basic]) -> PriorAndLikelihood:
    """What Bayes' rule starts from, in letters that the problem and its targets leave free."""
    if variables_in(*data.kernel.atoms(sp.Sum, sp.Product)):
        raise Unsolved("bayes.no_statistics")
    given = _written_evidence(problem, data)
    priors = {variable.siblings: variable.law for variable in data.parameters}
    # Where an observed value is a symbol, the other solvers are better at the cases that an unnamed law falls into.
    named_only = not problem.samples and not all(isinstance(s, Variable) for s in data.events.free_symbols)
    taken = {symbol.name for v in problem.variables(*targets) for symbol in (v, *v.law.free_symbols)}
    letter = Name(unused_name("ZCKM", taken))
    in_data = [*(s.name for s in problem.condition.free_symbols), *(x for s in problem.samples for x in s.letters)]
    arguments = _small_letters(data.parameters, taken.union(in_data))
    ranges = data.problem.ranges
    return PriorAndLikelihood(priors, data.kernel, data.support, ranges, given, letter, named_only, arguments)


def _proper_posterior(belief: PriorAndLikelihood, data: ObservedData) -> Posterior | None:
    """The posterior, which is undefined if an improper prior leaves it an infinite total and nothing else is given."""
    try:
        return find_posterior(belief)
    except InfiniteTotal:
        if (improper := improper_variables(data.parameters)) and data.problem.condition is sp.true:
            raise Undefined("data.improper_posterior", variables=listed(improper)) from None
        raise


def _small_letters(parameters: Sequence[Variable], taken: set[str]) -> dict[Variable, sp.Symbol]:
    """A symbol for the value of each parameter that has a capital, unless its values are listed in a table."""
    letters = {v: (v.stem if isinstance(v.subscript, sp.Tuple) else v.name).lower() for v in parameters}
    return {
        v: sp.Dummy(letter, **v.assumptions0)
        for v, letter in letters.items()
        if v.index is None and letter not in taken and not has_finite_support(v.law)
    }


def _proviso(problem: Problem, narrowed: Assumptions, data: ObservedData) -> sp.Basic:
    """What the data need of the symbols that are not in them. Those that are range over what can be observed."""
    own = problem.condition.free_symbols.union(data.statistics, *(sample.free_symbols for sample in problem.samples))
    needed = (condition for condition in narrowed.conditions if not (condition.has(*own) or variables_in(condition)))
    return problem.ranges.reduced(all_of(needed))


def _written_evidence(problem: Problem, data: ObservedData) -> Formula:
    """The evidence that the posterior accounts for, as it stands after a bar."""
    # That a parameter is in its range has been said of the prior.
    valid = {part for sample in problem.samples for part in conjuncts(sample.variable.law.requirement())}
    accounted = problem.condition if data.problem.condition is sp.true else data.events
    accounted = all_of(part for part in conjuncts(accounted) if part not in valid)
    events = [] if accounted is sp.true else [problem.show(accounted)]
    samples = [phrase("model.data")] if problem.samples or not (events or problem.supposed) else []
    return joined_by("comma", [*problem.supposed, *events, *samples])


def _likelihood_steps(
    problem: Problem, data: ObservedData, belief: PriorAndLikelihood
) -> Iterator[Step | Derived[Any]]:
    if not data.parameters:
        yield step("bayes.no_parameters", role=Role.IDLE_DATA)
        return
    if not problem.samples and data.kernel == 1 and data.reach is sp.true:
        return
    parameters = tuple(variables_in(data.kernel, data.reach) or data.parameters)
    kernel, factors = constant_and_kernel(data.kernel, parameters)[1], []
    if len(problem.samples) == 1 and not problem.condition.has(sp.Eq):
        yield from observation_law_steps(problem.samples[0], belief.names, kernel=True)
        factors = ["=", written_likelihood(problem.samples[0], belief.names)]
    elif data.single and isinstance(law := data.single[0], Family | Density) and isinstance(data.events, sp.Eq):
        given, point = listed(map(belief.show, parameters)), data.single[1]
        head = applied("P", data.events, given=given) if law.discrete else applied("f", point, given=given)
        own = law.substituted(belief.arguments)
        is_count = isinstance(law, Poisson) and point.is_number
        formula = (
            written_density(own, point) if is_count else written_mass(own, point) or belief.show(law.density(point))
        )
        factors = ["=", head, "=", formula]
    yield from statistics_steps(data.statistics.values(), splitting=True)
    if problem.samples and problem.condition is sp.true and data.reach is not sp.true:
        yield step("estimation.support", belief.show(data.reach))
    if factors[-1:] != [belief.show(kernel)]:
        factors += ["propto", belief.show(kernel)]
    line = relation(belief.likelihood_head(*parameters), *factors)
    line = line if data.reach is sp.true else with_condition(line, belief.show(data.reach))
    seen = [*(sample.variable for sample in problem.samples), *variables_in(problem.condition)]
    discrete = are_discrete(seen) or not (problem.samples or problem.condition.has(sp.Eq))
    if data.single:
        yield step("bayes.one_probability" if discrete else "bayes.one_density", line, role=Role.LIKELIHOOD)
    else:
        yield step("bayes.probabilities" if discrete else "bayes.densities", line, role=Role.LIKELIHOOD)


def posterior_law(problem: Problem, question: DistributionOf) -> Derived[Distribution] | None:
    """The law after updating on data. A parameter's posterior is then already known, and keeps its name."""

    def law(after: Problem, asked: Question[Distribution]) -> Derived[Distribution]:
        first = asked.targets[0]
        whole_draw = isinstance(first, Variable) and first.siblings == asked.targets and not first.parents
        if whole_draw and after.condition is sp.true and not isinstance(first.law, Draw | Switch):
            return Derived(first.law)
        return after.solve(asked)

    reduction = update_on_data(problem, question.parts)
    return answer_by_reduction(problem, question, reduction, law) if reduction else None
