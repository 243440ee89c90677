"""Where an estimator has a value. An estimate's proviso that fails only on its boundary is dropped, as books do."""

from collections.abc import Sequence

import sympy as sp

from symprob.exact.assumptions import Assumptions
from symprob.exact.logic import all_of, closure, compare, conjuncts, formula_and_proviso, substituted
from symprob.model.samples import Sample


def estimator_formula(
    estimate: sp.Expr, samples: Sequence[Sample], ranges: Assumptions, *, may_leave_range: bool = False
) -> sp.Expr:
    """The estimate with only the provisos that its estimator needs. A moment estimator `may_leave_range`."""
    formula, proviso = formula_and_proviso(estimate)
    powers = [power for power in formula.atoms(sp.Pow) if power.base.has(sp.Indexed)]
    if may_leave_range and not formula.has(sp.log) and all(power.exp.is_Integer for power in powers):
        proviso = sp.true
    needed = [part for part in conjuncts(proviso) if not _always_holds(closure(part), samples, ranges)]
    return sp.Piecewise((formula, all_of(needed)), (sp.nan, True), evaluate=False) if needed else formula


def _always_holds(condition: sp.Basic, samples: Sequence[Sample], ranges: Assumptions) -> bool:
    """Whether a condition holds for any sample, since an average lies between the least and the greatest summand."""
    laws = {x: sample.variable.law for sample in samples for x in sample.letters if sample.function is None}
    known: list[sp.Basic] = []

    def observation(term: sp.Indexed) -> sp.Symbol:
        value, law = sp.Dummy(real=True), laws.get(term.base.name.removesuffix("_sorted"))
        if law is not None and law.dimension == 1:
            low, high = law.bounds()
            known.append(all_of([compare(low, "<=", value), compare(value, "<=", high)]))
            known.extend([] if law.discrete else [law.support(value)])
        return value

    def by_mean_value(node: sp.Sum) -> sp.Expr:
        index, low, high = node.limits[-1]
        terms = {term: observation(term) for term in node.function.atoms(sp.Indexed) if term.indices == (index,)}
        steps = {step: sp.Dummy(real=True) for step in node.function.atoms(sp.Heaviside, sp.KroneckerDelta)}
        known.extend(all_of([compare(share, ">=", 0), compare(share, "<=", 1)]) for share in steps.values())
        return (high - low + 1) * node.function.xreplace(steps).xreplace(terms)

    if not condition.is_Relational or any(node.limits[1:] for node in condition.atoms(sp.Sum)):
        return False
    gap = (condition.lhs - condition.rhs).replace(lambda node: isinstance(node, sp.Sum), by_mean_value)
    others = {term: observation(term) for term in gap.atoms(sp.Indexed)}
    for least, value in others.items():
        if least.base.name.endswith("_sorted") and least.indices == (1,):
            known += [compare(value, "<=", others[term]) for term in others if term.base == least.base]
    return bool(ranges.assuming(*known).holds(compare(substituted(gap, others), condition.rel_op, 0)))
