"""Samples of a function g(X), restated as samples of a new variable that has the distribution of g(X)."""

from dataclasses import replace

from symprob.derivation.formula import Name, applied, relation
from symprob.derivation.steps import Derived, Role, step
from symprob.exact.assumptions import Assumptions
from symprob.families.by_formula import CDF
from symprob.inference.validation.unknown_constants import CandidateModel
from symprob.model.data.samples import Sample
from symprob.model.law_questions import DistributionOf
from symprob.model.likelihood.atoms import fixed_atoms, jump_at
from symprob.model.problem import Problem
from symprob.model.variables import draw


def with_samples_of_variables(candidate: CandidateModel) -> CandidateModel:
    """The candidate in which every sample is of a variable itself, and knows which values are atoms of its law."""
    problem = candidate.problem
    if all(sample.function is None and not isinstance(sample.variable.law, CDF) for sample in problem.samples):
        return candidate
    found = [
        _as_sample_of_variable(sample, Problem(problem.solver, ranges=problem.ranges)) for sample in problem.samples
    ]
    marked = [_with_atoms_marked(each.value, problem.ranges) for each in found]
    problem = replace(problem, samples=tuple(each.value for each in marked))
    return replace(candidate, problem=problem, working=(*candidate.working, *found, *marked))


def _as_sample_of_variable(sample: Sample, problem: Problem) -> Derived[Sample]:
    if sample.function is None:
        return Derived(sample)
    law = replace(problem, names={sample.function: Name(sample.name)}).solve(DistributionOf(sample.function))
    (variable,) = draw(law.value, [(sample.name, None)])
    own = replace(sample, function=None).substituted({sample.variable: variable})
    naming = step("estimation.statistics", relation(variable, "=", sample.function), role=Role.NOTATION)
    return Derived(own, lambda: [law] if sample.is_named else [naming, law])


def _with_atoms_marked(sample: Sample, ranges: Assumptions) -> Derived[Sample]:
    """The sample with its law's jumps, fixed before any parameter so that all likelihoods are against one measure."""
    variable, law = sample.variable, sample.variable.law
    if not isinstance(law, CDF) or not (atoms := fixed_atoms(law, ranges)):
        return Derived(sample)
    chances = [relation(applied("P", relation(variable, "=", atom)), "=", jump_at(law, atom)) for atom in atoms]
    return Derived(replace(sample, atoms=atoms), lambda: [step("likelihood.jumps", *chances)])
