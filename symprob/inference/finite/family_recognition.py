"""The named family, if any, that a table of probabilities belongs to."""

from collections.abc import Iterator

import sympy as sp

from symprob.families.discrete import Bernoulli, Binomial, DiscreteUniform, Hypergeometric
from symprob.families.distribution import Distribution, Family
from symprob.inference.finite.engine.conditional_tables import rows_of_law
from symprob.inference.finite.engine.joint_weights import JointWeights
from symprob.inference.finite.engine.weights import RingFull, lowest_terms
from symprob.model.variables import Variable


def _candidates(found: JointWeights, quantity: sp.Expr) -> Iterator[Family]:
    """Members of the families, fitted to the table's range by the method of moments."""
    values = [value for (value,) in found.weights]
    low, high, mean = values[0], values[-1], found.mean(values)
    if (low, high) == (0, 1):
        yield Bernoulli.of(mean)
    yield DiscreteUniform.of(low, high)
    if low == 0:
        yield Binomial.of(high, lowest_terms(mean / high))
    if low >= 0 and mean.is_Rational and (square := found.mean(value**2 for value in values)).is_Rational:
        # The greatest value is the number of draws or of successes, and the law is symmetric in the two.
        spread = (square - mean**2) / mean / (1 - mean / high)
        population = (high - spread) / (1 - spread)
        other = population * mean / high
        if population.is_Integer and other.is_Integer and high <= other <= population:
            own = isinstance(quantity, Variable) and quantity.law.bounds()[1] == high
            swapped = own or len(sp.Add.make_args(quantity)) == other
            yield Hypergeometric.of(population, *((high, other) if swapped else (other, high)))


def family_of_table(found: JointWeights, quantity: sp.Expr) -> Distribution | None:
    """The first family that has exactly the probabilities of this sorted table."""
    values = [value for (value,) in found.weights]
    if len(values) < 2 or not all(isinstance(value, int) for value in values) or values[-1] - values[0] >= len(values):
        return None
    for law in _candidates(found, quantity):
        try:
            rows = rows_of_law(law, found.ring)
        except RingFull:
            continue
        pairs = zip(rows.weights, found.weights.values(), strict=False)
        if list(rows.values) == values and all(a * found.total == b * rows.denominator for a, b in pairs):
            return law
    return None
