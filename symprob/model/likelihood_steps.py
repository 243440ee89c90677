"""The opening lines of a likelihood's derivation: one observation's density, and the product over the sample."""

from collections.abc import Iterable

import sympy as sp

from symprob.derivation.formula import (
    Dots,
    Formula,
    Name,
    Operator,
    Value,
    abridged,
    applied,
    listed,
    product,
    relation,
    show,
    with_condition,
)
from symprob.derivation.steps import Step, step
from symprob.exact.constants import is_infinite
from symprob.families.discrete import Bernoulli
from symprob.families.distribution import Family
from symprob.model.integer_data import IntegerData
from symprob.model.samples import Sample


def observation_law_steps(sample: Sample) -> list[Step]:
    """The step that states one observation's density or mass, if the model only names it."""
    law, x = sample.variable.law, sp.Symbol(sample.variable.stem.lower(), real=True)
    if not isinstance(law, Family) or isinstance(law, Bernoulli) or any(s.name == x.name for s in law.free_symbols):
        return []
    rule = "likelihood.mass_of_each" if law.discrete else "likelihood.density_of_each"
    formula = relation(_written_factor(sample, x), "=", _written_density(law, x))
    return [step(rule, with_condition(formula, _written_support(law, x)))]


def _written_support(law: Family, x: sp.Symbol) -> Formula | sp.Basic:
    """An interval for a density, and a list of whole numbers for a mass function."""
    low, high = law.bounds()
    if not law.discrete or is_infinite(low) or sp.Tuple(low, high).has(sp.Min, sp.Max):
        return law.support(x)
    if high - low in (0, 1, 2, 3):
        return relation(x, "=", listed(low + offset for offset in range(high - low + 1)))
    return relation(x, "=", listed([low, low + 1, Dots(), *([] if is_infinite(high) else [high])]))


def likelihood_name(parameters: Iterable[sp.Symbol]) -> Name:
    """L, unless a parameter has that name."""
    return Name("lik" if any(parameter.name == "L" for parameter in parameters) else "L")


def _written_density(law: Family, x: sp.Symbol) -> Formula:
    """The formula, with any fraction among a discrete law's parameters kept whole, as in (1/2)^x (1 − 1/2)^(n − x)."""
    fractions = {p: sp.Dummy("p", positive=True) for p in law.parameters if law.discrete and p.is_Rational and p.q > 1}
    general = law.with_parameters(tuple(fractions.get(p, p) for p in law.parameters))
    return Value(general.density(x), {letter: show(p) for p, letter in fractions.items()})


def written_likelihood(sample: Sample) -> Formula:
    """The product of the observations' densities or probabilities, by name."""
    if sample.size is not None or isinstance(sample.counts, IntegerData):
        terms = [Name(letter, Name("i")) for letter in sample.letters]
        brackets = "()" if sample.variable.law.discrete else ""
        term = listed(terms, brackets) if len(terms) > 1 else terms[0]
        return Operator("product", _written_factor(sample, term), Name("i"), show(1), show(sample.total))
    factors = [(_written_factor(sample, value), count) for value, count in sample.counts]
    factors += [(applied("P", event, given=_random_parameters(sample)), count) for event, count in sample.censored]
    return product(abridged(factor if count == 1 else factor**count for factor, count in factors))


def _written_factor(sample: Sample, value: sp.Basic | Formula) -> Formula:
    if sample.variable.law.discrete or value in sample.atoms:
        return applied("P", relation(sample.variable.point, "=", value), given=_random_parameters(sample))
    return applied("f", *(value if isinstance(value, sp.Tuple) else [value]), given=_random_parameters(sample))


def _random_parameters(sample: Sample) -> Formula | None:
    return listed(sample.variable.parents) if sample.variable.parents else None
