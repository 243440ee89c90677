"""The opening lines of a likelihood's derivation: one observation's density, and the product over the sample."""

from collections.abc import Iterable, Iterator, Mapping

import sympy as sp

from symprob.derivation.formula import (
    Dots,
    Formula,
    Name,
    Operator,
    Value,
    abridged,
    applied,
    function,
    listed,
    phrase,
    product,
    quotient,
    relation,
    show,
    sum_over_sample,
    total,
    with_condition,
)
from symprob.derivation.steps import Step, chain, step
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import is_infinite
from symprob.families.discrete import Bernoulli, Binomial, Geometric, Poisson
from symprob.families.distribution import Distribution, Family, components_of
from symprob.families.half_line import Exponential
from symprob.families.whole_line import Normal
from symprob.model.data.integer_data import IntegerData
from symprob.model.data.row_law import RowLaw
from symprob.model.data.samples import Sample
from symprob.model.data.summaries import Summary, Unrecorded
from symprob.model.likelihood.sample_sums import sums_of_data
from symprob.thresholds.estimation import MOST_TERMS_SHOWN

Names = Mapping[sp.Basic, Formula]
"""How some random parameters are written as the arguments of a function."""
_NO_NAMES: Names = {}
MARGINAL_LIKELIHOOD = applied("m", phrase("model.data"))


def observation_law_steps(sample: Sample, names: Names = _NO_NAMES, *, kernel: bool = False) -> list[Step]:
    """One observation's density or mass, if the model only names it, and the summaries that the likelihood needs.

    Its `kernel` may need fewer.
    """
    law, x = plainest_law(sample), sp.Symbol(sample.variable.stem.lower(), real=True)
    if not isinstance(law, Family) or isinstance(law, Bernoulli) or any(s.name == x.name for s in law.free_symbols):
        return []
    rule = "likelihood.mass_of_each" if law.discrete else "likelihood.density_of_each"
    formula = relation(_written_factor(sample, x, names), "=", _written_density(law, x, names))
    summaries = _summary_steps(sample, law, x, names, kernel)
    return [step(rule, with_condition(formula, _written_support(law, x))), *summaries]


def plainest_law(sample: Sample) -> Distribution:
    """The law of one observation, with a single trial as Bernoulli, whose formula has no C(1, x)."""
    law = sample.variable.law
    return Bernoulli.of(law.p) if isinstance(law, Binomial) and law.n == 1 else law


def _summary_steps(sample: Sample, law: Family, x: sp.Symbol, names: Names, kernel: bool) -> Iterator[Step]:
    """The sufficient statistics of numerical data: the mean and spread if normal, or the total if that is enough."""
    symbols = law.free_symbols
    if sample.censored or sample.free_symbols or isinstance(sample.counts, IntegerData) or sample.total == 1:
        return
    if not sample.counts or not symbols:
        return
    if not isinstance(sample.counts, Summary) and not all(value.is_Rational for value, _ in sample.counts):
        return
    data = sums_of_data((x,), sample.total, Assumptions(), sample.counts)
    size = sample.total
    term, counts = Name(x.name, Name("i")), () if isinstance(sample.counts, Summary) else sample.terms
    added = (
        [total(abridged((value if n == 1 else show(n) * value for value, n in counts), MOST_TERMS_SHOWN))]
        if counts
        else []
    )

    if isinstance(law, Normal) and (centre := law.parameters[0]).free_symbols:
        mean, shown = Name(x.name, accent="bar"), Value(centre, names)
        spread = sum_over_sample((term - mean) ** 2, size)
        identity = relation(sum_over_sample((term - shown) ** 2, size), "=", spread + show(size) * (mean - shown) ** 2)
        average = chain(mean, *(quotient(each, size) for each in added), data.total(x) / size)
        if kernel and not law.sigma.free_symbols:
            yield step("likelihood.mean_alone", average, identity=identity, centre=shown)
            return
        yield step("likelihood.mean_and_spread", average, chain(spread, data.centred_products(x, x)), identity=identity)
        if isinstance(unrecorded := data.centred_products(x, x), Unrecorded):
            yield step("summaries.unrecorded", statistic=unrecorded)
    elif isinstance(law, Normal) and not isinstance(sample.counts, Summary):
        squares = chain(sum_over_sample((term - centre if centre else term) ** 2, size), data.total((x - centre) ** 2))
        yield step("likelihood.squares", squares, size=size)
    elif isinstance(law, Poisson | Exponential | Geometric) or (isinstance(law, Binomial) and law.n.is_number):
        yield step("likelihood.total", chain(sum_over_sample(term, size), *added, data.total(x)), size=size)


def _written_support(law: Family, x: sp.Symbol) -> Formula | sp.Basic:
    """An interval for a density, and a list of whole numbers for a mass function."""
    low, high = law.bounds()
    if not law.discrete and low == 0 and high is sp.oo and law.density(x).has(sp.log(x), 1 / x):
        return relation(x, ">", 0)
    if not law.discrete or is_infinite(low) or sp.Tuple(low, high).has(sp.Min, sp.Max):
        return law.support(x)
    if high - low in (0, 1, 2, 3):
        return relation(x, "=", listed(low + offset for offset in range(high - low + 1)))
    return relation(x, "=", listed([low, low + 1, Dots(), *([] if is_infinite(high) else [high])]))


def likelihood_name(parameters: Iterable[sp.Symbol]) -> Name:
    """L, unless a parameter has that name."""
    return Name("lik" if any(parameter.name == "L" for parameter in parameters) else "L")


def _written_density(law: Family, x: sp.Symbol, names: Names) -> Formula:
    """The formula, with any fraction among a discrete law's parameters kept whole, as in (1/2)^x (1 − 1/2)^(n − x)."""
    fractions = {p: sp.Dummy("p", positive=True) for p in law.parameters if law.discrete and p.is_Rational and p.q > 1}
    general = law.with_parameters(tuple(fractions.get(p, p) for p in law.parameters))
    return Value(general.density(x), {**names, **{letter: show(p) for p, letter in fractions.items()}})


def written_mass(law: Distribution, value: sp.Expr) -> Formula | None:
    """The probability of a number with a coefficient such as C(40, 7) left as it is; None if there is no such one."""
    k = sp.Dummy("k", integer=True)
    factors = sp.Mul.make_args(law.density(k)) if isinstance(law, Family) and law.discrete else ()
    counts = [factor for factor in factors if isinstance(factor, sp.binomial) and factor.free_symbols == {k}]
    if not counts or not value.is_Integer:
        return None
    rest = sp.Mul(*(factor.xreplace({k: value}) for factor in factors if factor not in counts))
    above, below = sp.fraction(rest)
    top = product([*(function("binomial", *(n.xreplace({k: value}) for n in count.args)) for count in counts), above])
    return top if below == 1 else quotient(top, below)


def written_likelihood(sample: Sample, names: Names = _NO_NAMES) -> Formula:
    """The product of the observations' densities or probabilities, by name."""
    if isinstance(row := sample.variable.law, RowLaw):
        return Operator("product", _written_row(sample, row), Name("i"), show(1), show(sample.total))
    if sample.size is not None or isinstance(sample.counts, IntegerData | Summary) or _enters_by_total(sample):
        terms = [Name(letter, Name("i")) for letter in sample.letters]
        brackets = "()" if sample.variable.law.discrete else ""
        term = listed(terms, brackets) if len(terms) > 1 else terms[0]
        return Operator("product", _written_factor(sample, term, names), Name("i"), show(1), show(sample.total))
    factors = [(_written_factor(sample, value, names), count) for value, count in sample.counts]
    factors += [
        (applied("P", event, given=_random_parameters(sample, names)), count)
        for event, count in sample.censored
        if count != 0
    ]
    return product(abridged(factor if count == 1 else factor**count for factor, count in factors))


def _enters_by_total(sample: Sample) -> bool:
    """Whether numerical data update a prior through their total alone, so that no factor needs writing out."""
    is_plain = sample.variable.parents and not sample.censored and not sample.free_symbols and sample.total != 1
    return bool(is_plain) and isinstance(sample.variable.law, Poisson | Exponential | Geometric)


def _written_row(sample: Sample, row: RowLaw) -> Formula:
    """The multiplication rule for row i: each column's probability or density, given the columns that it depends on."""
    cells = {column: Name(letter, Name("i")) for column, letter in zip(row.columns, sample.letters, strict=True)}
    factors = []
    for column in row.draws:
        own, parents = (
            [relation(v, "=", cells[v]) if column.law.discrete else cells[v] for v in variables]
            for variables in (column.siblings, row.parents_of(column))
        )
        name = "P" if column.law.discrete else Name("f", listed(column.siblings))
        factors.append(applied(name, *own, given=listed(parents) if parents else None))
    return product(factors)


def _written_factor(sample: Sample, value: sp.Basic | Formula, names: Names) -> Formula:
    if sample.variable.law.discrete or value in sample.atoms:
        return applied("P", relation(sample.variable.point, "=", value), given=_random_parameters(sample, names))
    return applied("f", *components_of(value), given=_random_parameters(sample, names))


def _random_parameters(sample: Sample, names: Names) -> Formula | None:
    return listed(names.get(parent, parent) for parent in sample.variable.parents) if sample.variable.parents else None
