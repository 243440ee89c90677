"""Where an estimator has a value. An estimate's proviso that fails only on its boundary is dropped, as books do."""

from collections.abc import Sequence

import sympy as sp

from symprob.exact.assumptions import Assumptions
from symprob.exact.logic import all_of, closure, compare, conjuncts, formula_and_proviso
from symprob.families.listed_laws import Table
from symprob.model.data.samples import Sample


def estimator_formula(
    estimate: sp.Expr, samples: Sequence[Sample], ranges: Assumptions, *, may_leave_range: bool = False
) -> sp.Expr:
    """The estimate with only the provisos that its estimator needs. A moment estimator `may_leave_range`."""
    formula, proviso = formula_and_proviso(estimate)
    powers = [power for power in formula.atoms(sp.Pow) if power.base.has(sp.Indexed)]
    is_free = may_leave_range and not formula.has(sp.log) and all(power.exp.is_Integer for power in powers)
    needed = [
        part
        for part in conjuncts(proviso)
        if not part.has(sp.Indexed) or not (is_free or _always_holds(closure(part), samples, ranges))
    ]
    return sp.Piecewise((formula, all_of(needed)), (sp.nan, True), evaluate=False) if needed else formula


def _always_holds(condition: sp.Basic, samples: Sequence[Sample], ranges: Assumptions) -> bool:
    """Whether a weak inequality holds for any sample, since an average lies between the extremes of its summands."""
    if isinstance(condition, sp.Or):
        return any(_always_holds(part, samples, ranges) for part in condition.args)
    if isinstance(condition, sp.Ne):
        return bool(condition.has(sp.Indexed))
    if not condition.is_Relational or any(node.limits[1:] for node in condition.atoms(sp.Sum)):
        return False
    laws = {x: sample.variable.law for sample in samples for x in sample.letters if sample.function is None}
    gap = condition.lhs - condition.rhs
    marks = {node: sp.Dummy() for node in gap.atoms(sp.Sum)}
    # Sums that are only added make one sum, whose summand can be tested at one observation.
    is_one_sum = not any(node.function.has(sp.Sum) for node in marks) and not any(
        gap.xreplace(marks).diff(mark).has(*marks.values()) for mark in marks.values()
    )

    def by_mean_value(node: sp.Sum) -> sp.Expr:
        index, low, high = node.limits[-1]
        return (high - low + 1) * node.function.xreplace({index: sp.S.Zero if is_one_sum else sp.Dummy(integer=True)})

    gap = gap.replace(lambda node: isinstance(node, sp.Sum), by_mean_value)
    values = {term: sp.Dummy(real=True) for term in gap.atoms(sp.Indexed)}
    if len(values) == 1 and isinstance(law := laws.get(next(iter(values)).base.name), Table):
        gaps = (gap.xreplace(dict.fromkeys(values, outcome)) for outcome in law.values)
        return all(ranges.holds(compare(each, condition.rel_op, 0)) for each in gaps)
    steps = {step: sp.Dummy(real=True) for step in gap.atoms(sp.Heaviside, sp.KroneckerDelta)}
    known = [compare(share, sign, end) for share in steps.values() for sign, end in ((">=", 0), ("<=", 1))]
    for term, value in values.items():
        letter = term.base.name.removesuffix("_sorted")
        if letter in laws and laws[letter].dimension == 1:
            known.append(laws[letter].support(value))
        if letter != term.base.name and (term.indices[0] == 1 or term.indices[0] in (s.size for s in samples)):
            others = (values[other] for other in values if other.base.name in (letter, term.base.name))
            known += [compare(value, "<=" if term.indices[0] == 1 else ">=", other) for other in others]
    return bool(ranges.assuming(*known).holds(compare(gap.xreplace(steps).xreplace(values), condition.rel_op, 0)))
