"""Setting up an estimation problem: which symbols are the unknown parameters, with any priors on them dropped."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import sympy as sp

from symprob.derivation.formula import listed
from symprob.derivation.steps import Derived, Step, step
from symprob.errors import Invalid, Unsolved
from symprob.estimation.joint_factors import FactoredJoint, factor_joint, requirements_of_laws
from symprob.estimation.maxima.segments import conditions_to_be_real, solve_for_bounds
from symprob.exact.assumptions import Assumptions
from symprob.exact.logic import all_of, compare, formula_and_proviso, substituted
from symprob.families.by_formula import Density, Improper
from symprob.families.discrete import Binomial
from symprob.families.distribution import Family
from symprob.model.likelihood.product import Likelihood
from symprob.model.observed_values import observed_values
from symprob.model.parameter_ranges import branch_laws, integer_symbols, nonrandom_symbols
from symprob.model.problem import Problem
from symprob.model.variables import Variable, ancestry, variables_in


@dataclass(frozen=True)
class EstimationProblem:
    """An estimation problem: every parameter is a symbol, and the `freed` variables had priors that were dropped."""

    problem: Problem
    targets: tuple[sp.Basic, ...]
    unknowns: tuple[sp.Symbol, ...]  # all the symbols to estimate, those in the targets first
    freed: tuple[Variable, ...]
    observed: tuple[sp.Basic, ...] = ()

    @property
    def ranges(self) -> Assumptions:
        return self.problem.ranges

    @property
    def constraints(self) -> list[sp.Basic]:
        """The equations that the unknowns must satisfy."""
        return [c for c in self.ranges.conditions if isinstance(c, sp.Eq) and c.has(*self.unknowns)]

    @cached_property
    def joint(self) -> FactoredJoint:
        if self.problem.condition is sp.true and not self.problem.samples:
            raise Invalid("estimation.no_data")
        return factor_joint(self.problem, {}, self.unknowns)

    @property
    def likelihood(self) -> Likelihood:
        return self.joint.likelihood

    def in_plain_symbols(self, value: sp.Basic) -> sp.Basic:
        """A value in the symbols that a user would write for the parameters that had priors."""
        stems = {variable.stem for variable in self.freed}
        return value.xreplace({symbol: sp.Symbol(symbol.name) for symbol in value.free_symbols if symbol.name in stems})

    def preamble(self) -> Iterator[Step | Derived[Any]]:
        if self.freed:
            yield step("estimation.prior_ignored", parameters=listed(self.freed))


def with_nonempty_samples(problem: Problem) -> Problem:
    """The problem with the knowledge that no sample is empty, and that a known number of trials is not 0."""
    laws = [sample.variable.law for sample in problem.samples if sample.size is not None]
    sizes = [sample.total for sample in problem.samples if sample.symbolic_counts]
    sizes += [law.n for law in laws if isinstance(law, Binomial) and law.n in problem.known]
    return problem.assuming(*(compare(size, ">=", 1) for size in sizes))


def symbol_for(variable: Variable, ranges: Assumptions | None = None, *, integer: bool = False) -> sp.Symbol:
    """A symbol in place of a random variable, with the sympy assumptions that the ranges prove of it."""
    name = variable.stem if variable.index is None else f"{variable.stem}{variable.index}"
    plain = sp.Symbol(name, real=True)
    return plain if ranges is None else ranges.typed(plain, integer=integer)


def _parameters_with_priors(
    problem: Problem, targets: Sequence[sp.Basic], observed: Sequence[sp.Basic]
) -> list[Variable]:
    """The random variables that are parameters with priors, as opposed to hidden parts of the model."""
    asked = {sibling for variable in variables_in(*targets) for sibling in variable.siblings}
    symbols = set().union(*(target.free_symbols for target in targets))
    seen = set(variables_in(problem.condition, *observed)) | {sample.variable for sample in problem.samples}
    direct = {*observed_values(problem.condition)[0], *(s.variable for s in problem.samples), *variables_in(*observed)}
    found, sampled = set(asked), {parent for sample in problem.samples for parent in sample.variable.parents}
    uses = Counter(parent for child in direct for parent in child.parents)
    for variable in uses.keys() - seen - asked:
        # In a prior such as the normal-gamma, one parameter's law has another in it.
        if any(variable in p.parents or (p in variable.parents and p in uses) for p in asked):
            found |= set(variable.siblings)
        elif variable.index is None and not variable.law.discrete:
            # With no prior in the question, only what several observations share can be meant as a parameter.
            governed = any(symbols & ancestor.law.free_symbols for ancestor in ancestry([variable]))
            shared = variable in sampled or uses[variable] > 1
            if not governed and (asked or shared):
                found |= set(variable.siblings)
    found |= {v for v in uses.keys() - seen if v.stem in {parameter.stem for parameter in asked}}
    if labelled := [variable for variable in found if variable.labels]:
        raise Unsolved("estimation.labelled", parameter=labelled[0].written)
    if clash := [variable for variable in found if variable in seen]:
        raise Invalid("estimation.observed_target", parameter=clash[0].written)
    return sorted(found, key=lambda variable: variable.serial)


def _is_squared_scale(parameter: Variable, variables: Sequence[Variable]) -> bool:
    """Whether the laws tell only its size and exclude 0, as N(0, σ²) does, and its prior says that it is positive."""
    x, laws = symbol_for(parameter), branch_laws(variables)
    if parameter.law.dimension != 1 or not isinstance(parameter.law, Family | Density | Improper):
        return False
    is_even = all(part.xreplace({x: -x}) == part for law in laws for part in law.parameters)
    excludes_zero = substituted(all_of(requirements_of_laws(laws)), {x: sp.S.Zero}) is sp.false
    return is_even and excludes_zero and -1 not in Assumptions().assuming(parameter.law.support(x)).signs(x)


def estimation_problem(
    problem: Problem, targets: Sequence[sp.Basic], observed: Sequence[sp.Basic] = ()
) -> EstimationProblem:
    """The problem with its priors dropped. `observed` are variables that count as data though they have no values."""
    freed = _parameters_with_priors(problem, targets, observed)
    expressions = (*targets, *observed)
    if freed:
        plain, rewritten = problem.substituted({v: symbol_for(v) for v in freed}, *expressions)
        variables = plain.variables(*rewritten)
        ranges = plain.ranges.assuming(*requirements_of_laws(variable.law for variable in variables))
        scales = [v for v in freed if _is_squared_scale(v, variables)]
        ranges = ranges.assuming(*(compare(symbol_for(v), ">", 0) for v in scales))
        whole = set().union(*map(integer_symbols, branch_laws(variables)))
        symbols = {v: symbol_for(v, ranges, integer=symbol_for(v) in whole) for v in freed}
        problem, expressions = problem.substituted(symbols, *expressions)
        problem = replace(problem, samples=tuple(replace(sample, had_prior=False) for sample in problem.samples))
    targets, observed = expressions[: len(targets)], expressions[len(targets) :]
    variables = problem.variables(*observed)
    laws = [variable.law for variable in variables]
    ranges = problem.ranges.assuming(*requirements_of_laws(laws))
    real = (
        c for law in laws if isinstance(law, Family) for part in law.parameters for c in conditions_to_be_real(part)
    )
    ranges = ranges.assuming(*(c for c in real if not (variables_in(c) or ranges.holds(c))))
    problem = replace(problem, ranges=solve_for_bounds(ranges))
    given = problem.known.union(problem.condition.free_symbols, *(sample.free_symbols for sample in problem.samples))
    free = [
        s
        for law in laws
        for part in law.parameters
        for s in sp.ordered(part.free_symbols)
        if s in nonrandom_symbols(law)
    ]
    asked = [symbol for target in targets for symbol in sp.ordered(target.free_symbols)]
    unknowns = tuple(symbol for symbol in dict.fromkeys((*asked, *free)) if symbol in free and symbol not in given)
    for target in targets if laws else ():
        if target.free_symbols.isdisjoint(unknowns):
            raise Invalid("estimation.not_a_parameter", target=target)
    fit = EstimationProblem(problem, tuple(targets), unknowns, tuple(freed), tuple(observed))
    return _without_data_provisos(fit) if problem.samples and sp.Tuple(*targets).has(sp.nan) else fit


def _without_data_provisos(fit: EstimationProblem) -> EstimationProblem:
    """A target such as Var(X) was found where the data are possible, but its formula does not depend on them."""
    possible, targets = fit.ranges.assuming(fit.likelihood.support), []
    for target in fit.targets:
        formula, proviso = formula_and_proviso(target)
        targets.append(formula if possible.holds(proviso) else target)
    return replace(fit, targets=tuple(targets))
