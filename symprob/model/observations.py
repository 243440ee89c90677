"""A sample's likelihood as it is first written down, with a factor for each observation."""

import sympy as sp

from symprob.derivation.formula import (
    Formula,
    Logic,
    Name,
    Operator,
    Value,
    abridged,
    applied,
    listed,
    product,
    relation,
    show,
)
from symprob.derivation.steps import Step, step
from symprob.families.discrete import Bernoulli
from symprob.families.distribution import Family
from symprob.model.samples import Sample
from symprob.model.tally import Tally


def law_of_each(sample: Sample) -> list[Step]:
    """The step that states one observation's density or mass, if the model only names it."""
    law, x = sample.variable.law, sp.Symbol(sample.variable.stem.lower(), real=True)
    if not isinstance(law, Family) or isinstance(law, Bernoulli) or any(s.name == x.name for s in law.free_symbols):
        return []
    rule = "likelihood.mass_of_each" if law.discrete else "likelihood.density_of_each"
    formula, support = relation(_factor(sample, x), "=", _density(law, x)), law.support(x)
    return [step(rule, formula if support is sp.true else Logic("comma", (formula, show(support))))]


def _density(law: Family, x: sp.Symbol) -> Formula:
    """The formula, with any fraction among a discrete law's parameters kept whole, as in (1/2)^x (1 − 1/2)^(n − x)."""
    fractions = {p: sp.Dummy("p", positive=True) for p in law.parameters if law.discrete and p.is_Rational and p.q > 1}
    general = law.with_parameters(tuple(fractions.get(p, p) for p in law.parameters))
    return Value(general.density(x), {letter: show(p) for p, letter in fractions.items()})


def factor_by_factor(sample: Sample) -> Formula:
    """The product of the observations' densities or probabilities, by name."""
    if sample.size is not None or isinstance(sample.counts, Tally):
        terms = [Name(letter, Name("i")) for letter in sample.letters]
        term = listed(terms, "()" if sample.variable.law.discrete else "") if terms[1:] else terms[0]
        return Operator("product", _factor(sample, term), Name("i"), show(1), show(sample.total))
    factors = [(_factor(sample, value), count) for value, count in sample.counts]
    factors += [(applied("P", event, given=_parameters(sample)), count) for event, count in sample.censored]
    return product(abridged(factor if count == 1 else factor**count for factor, count in factors))


def _factor(sample: Sample, value: sp.Basic | Formula) -> Formula:
    if sample.variable.law.discrete or value in sample.atoms:
        return applied("P", relation(sample.variable.point, "=", value), given=_parameters(sample))
    return applied("f", *(value if isinstance(value, sp.Tuple) else [value]), given=_parameters(sample))


def _parameters(sample: Sample) -> Formula | None:
    return listed(sample.variable.parents) if sample.variable.parents else None
