"""Normal pairs, whose means are compared by the sample of their differences."""

from dataclasses import replace

import sympy as sp

from symprob.derivation.book_numbers import book_number
from symprob.derivation.formula import abridged, listed, relation, show
from symprob.derivation.steps import Derived, derived_by, step
from symprob.families.vectors import MultivariateNormal
from symprob.families.whole_line import Normal
from symprob.inference.rules.family_sums import unused_letter
from symprob.model.data.samples import Sample
from symprob.model.data.summaries import Summary
from symprob.model.problem import Claim
from symprob.model.variables import draw


def with_pairs_subtracted(claim: Claim) -> Derived[Claim]:
    """The claim about the differences, if it asks only about the gap between the means of pairs with an unknown law."""
    problem = claim.problem
    if len(problem.samples) != 1 or claim.targets[1:] or problem.condition is not sp.true:
        return Derived(claim)
    (sample,), (target,) = problem.samples, claim.targets
    law = sample.variable.law
    if not isinstance(law, MultivariateNormal) or law.dimension != 2 or not _lists_pairs(sample):
        return Derived(claim)
    first, second = means = list(law.parameters[0])
    are_unknown = len(law.free_symbols - problem.known) == 5 and all(x.is_Symbol for x in means)
    if not are_unknown or any(c.has(*means) or isinstance(c, sp.Eq) for c in problem.ranges.conditions):
        return Derived(claim)
    order = -1 if target.diff(first).could_extract_minus_sign() else 1
    (first, second), (left, right) = means[::order], sample.variable.siblings[::order]
    # The opposite difference has a letter of its own, since another question may use the first.
    letter = unused_letter(problem, (), "DVT" if order == 1 else "WUZ")
    mean, deviation = sp.Symbol(f"mu_{letter}", real=True), sp.Symbol(f"sigma_{letter}", positive=True)
    asked = sp.expand(target.xreplace({first: second + mean}))
    if law.covariance.has(*means) or asked.free_symbols != {mean}:
        return Derived(claim)
    (difference,) = draw(Normal.of(mean, deviation), [(letter, None)])
    counts = tuple((order * (pair[0] - pair[1]), count) for pair, count in sample.counts)
    own = replace(problem, samples=(Sample(difference, difference.written, counts),))
    said = step(
        "statistics.paired",
        listed(abridged((book_number(value) for value, count in counts for _ in range(count)), 20)),
        difference=relation(difference, "=", show(left) - right),
        mean=relation(mean, "=", show(first) - second),
    )
    return derived_by(replace(claim, problem=own, targets=(asked,)), [said])


def _lists_pairs(sample: Sample) -> bool:
    is_listed = sample.size is None and not sample.censored and not isinstance(sample.counts, Summary)
    return is_listed and sample.function is None and all(count.is_Integer for _, count in sample.counts)
