"""The t test that normal pairs are uncorrelated."""

import sympy as sp

from symprob.derivation.formula import Name, phrase
from symprob.errors import Undefined
from symprob.families.vectors import MultivariateNormal
from symprob.families.whole_line import StudentT
from symprob.model.data.data_set import DataSet
from symprob.model.inquiry import EXACT, OPPOSITE
from symprob.statistics.descriptive import correlation
from symprob.statistics.study import Study
from symprob.statistics.tests import Method, Test
from symprob.statistics.worked import constant, named, observed


def correlation_test(study: Study, alternative: str) -> Test | None:
    """The test, if the gap is a multiple of the covariance and all five parameters are unknown."""
    (gap,), (group, *others) = study.targets, study.groups
    law = group.law
    if others or not isinstance(law, MultivariateNormal) or law.dimension != 2 or len(study.unknowns) != 5:
        return None
    multiple = sp.cancel(law.covariance[0, 1] / gap)
    sign = None if multiple.has(*gap.free_symbols) else study.ranges.sign(multiple)
    if not sign or not group.is_complete or group.is_general or group.is_summarised:
        return None
    rows = [row for sample in group.samples for row in sample.counts]
    if not all(x.is_Rational and count.is_Integer for pair, count in rows for x in pair):
        return None
    pairs = [pair for pair, count in rows for _ in range(count)]
    columns = zip(zip(*pairs, strict=True), group.samples[0].letters, strict=True)
    found = correlation(*(DataSet(values, letter=letter) for values, letter in columns))
    r, freedom = observed(Name("r"), found.named.value), named(Name("n"), group.size.value) - 2
    if r.value**2 == 1:
        raise Undefined("statistics.no_spread")
    return Test(
        Method(EXACT, phrase("statistics.t")),
        Name("T"),
        r * freedom.sqrt() / (constant(1) - r**2).sqrt(),
        StudentT.of(freedom.value),
        alternative if sign == 1 else OPPOSITE[alternative],
        phrase("statistics.why_correlation"),
        found.working,
    )
