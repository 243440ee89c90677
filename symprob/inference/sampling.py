"""A sample of a function of a variable, as a sample from that function's own law."""

from dataclasses import replace

from symprob.derivation.formula import relation
from symprob.derivation.steps import Derived, step
from symprob.inference import dispatch
from symprob.inference.validation.constants import Candidate
from symprob.model.problem import Problem
from symprob.model.samples import Sample
from symprob.model.variables import draw


def with_own_laws(candidate: Candidate) -> Candidate:
    """The candidate in which every sample is of a variable itself."""
    problem = candidate.problem
    if all(sample.function is None for sample in problem.samples):
        return candidate
    found = [_with_own_law(sample, Problem(ranges=problem.ranges)) for sample in problem.samples]
    problem = replace(problem, samples=tuple(each.value for each in found))
    return replace(candidate, problem=problem, working=(*candidate.working, *found))


def _with_own_law(sample: Sample, problem: Problem) -> Derived[Sample]:
    if sample.function is None:
        return Derived(sample)
    law = dispatch.distribution(problem, (sample.function,))
    (variable,) = draw(law.value, [(sample.name, None)])
    own = replace(sample, function=None).substituted({sample.variable: variable})
    return Derived(own, lambda: [law, step("model.function_sample", relation(variable, "~", law.value))])
