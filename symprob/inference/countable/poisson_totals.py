"""Given the total of two independent Poisson counts, each of them is binomial."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import relation, show
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.constants import is_negative
from symprob.exact.tidy import tidy
from symprob.families.discrete import Binomial, Poisson
from symprob.inference.countable.lattice_cells import index_named, taken_names
from symprob.inference.finite.explanations.mass_functions import family_formula_step, mass_term
from symprob.inference.rules.closure_steps import closure_step
from symprob.inference.rules.model_structure import distributed_as
from symprob.inference.tails import written_density
from symprob.model.law_questions import DistributionOf, ProbabilityOf
from symprob.model.moment_questions import MeanOf, VarianceOf
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.variables import Variable, draw


def given_poisson_total(problem: Problem, question: Question[Any]) -> Derived[Any] | None:
    """A question about one count, if all that is given is a value of its total with one other."""
    (target, *more), condition, is_event = question.targets, problem.condition, isinstance(question, ProbabilityOf)
    count = target.lhs if is_event and target.is_Relational and target.rhs.is_number else target
    variables = problem.variables(count)
    if more or problem.samples or len(variables) != 2 or count not in variables or not isinstance(condition, sp.Eq):
        return None
    if condition.lhs != sp.Add(*variables) or not all(isinstance(v.law, Poisson) and not v.parents for v in variables):
        return None
    (other,) = set(variables) - {count}
    size, rates = condition.rhs, [count.law.mean(), other.law.mean()]
    if rates[0] == 0 and size.is_Symbol and isinstance(question, MeanOf | VarianceOf):
        return Derived(sp.S.Zero, lambda: [step("countable.always_zero", chain(question.head(problem), 0))])
    if not size.is_integer or not size.is_Atom or is_negative(size) or 0 in rates:
        return None
    if is_event and not (size.is_Integer and size > 0):
        return None
    law = Binomial.of(size, tidy(rates[0] / sp.Add(*rates), problem.ranges))
    inside = replace(problem.unconditioned, supposed=(*problem.supposed, problem.show(condition)))

    def working() -> Iterator[Step]:
        yield from _ratio_steps(problem, count, other, law)
        yield step("countable.recognised", distributed_as(inside, law, count), law=law)

    if isinstance(question, DistributionOf):
        return Derived(law, working)
    (binomial,) = draw(law, [(count.stem, count.subscript)])
    found = inside.solve(question.with_parts([target.xreplace({count: binomial})]))
    if is_event:
        # The ratio is the mass function, which need be neither named nor stated again.
        stated = family_formula_step(inside, binomial, law)
        return Derived(
            found.value, lambda: [*_ratio_steps(problem, count, other, law), *(s for s in found.steps if s != stated)]
        )
    return Derived(found.value, lambda: [*working(), found])


def _ratio_steps(problem: Problem, count: Variable, other: Variable, law: Binomial) -> Iterator[Step]:
    free, total = problem.unconditioned, problem.condition.lhs
    k = index_named("k", taken_names(problem, count))
    whole = Poisson.of(sp.expand_mul(sp.Add(count.law.mean(), other.law.mean())))
    yield closure_step(free, [problem.show(total)], [count.law, other.law], whole)
    places = [(count, count.law, k), (other, other.law, law.n - k), (total, whole, law.n)]
    own, rest, both = (free.head("P", relation(problem.show(part), "=", at)) for part, _, at in places)
    first, second, divisor = (show(written_density(family, at)) for _, family, at in places)
    links = own * rest / both, first * second / divisor, mass_term(problem, law)(k)
    line = chain(problem.head("P", relation(count, "=", k)), *links)
    yield step("countable.given_total", line, support=relation(0, "<=", k, "<=", law.n))
