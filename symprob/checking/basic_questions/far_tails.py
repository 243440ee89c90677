"""The test of a tiny tail probability by its logarithm, which does not underflow however far out the tail is."""

import math

import sympy as sp

from symprob.checking.comparing import consult_oracles
from symprob.checking.effort import Effort
from symprob.checking.floats.arrays import enclosure_of
from symprob.checking.oracles.oracle import LOG_TOTAL, Oracle
from symprob.checking.plans.truncation import limit_set_by
from symprob.checking.verdict import Verdict, agrees, proved, refuted, undecided
from symprob.derivation.formula import Numeral
from symprob.exact.logic import compare, conjuncts
from symprob.exact.precision import working_precision
from symprob.families.distribution import Family
from symprob.model.law_questions import CdfOf, ProbabilityOf
from symprob.model.problem import Claim

_SMALL = 1e-6


def check_far_tail(claim: Claim, value: sp.Basic, effort: Effort) -> Verdict | None:
    """The verdict on a small probability that a variable of a named family lies in an interval; None for any other."""
    problem, target = claim.problem, claim.targets[0]
    if claim.kind not in (ProbabilityOf, CdfOf) or problem != problem.unconditioned or not value.is_number:
        return None
    event = compare(target, "<=", claim.points[0]) if claim.kind is CdfOf else target
    variables = problem.variables(event)
    if len(variables) != 1 or not isinstance(law := variables[0].law, Family):
        return None
    if not all(limit_set_by(part, variables[0]) for part in conjuncts(event)):
        return None
    size = enclosure_of(value)
    if not (0 < size < _SMALL or (value == 0 and (law.discrete or not event.has(sp.Eq)))):
        return None
    with working_precision(100):
        claimed = -math.inf if value == 0 else float(size.log())

    def test(oracle: Oracle) -> Verdict:
        (found,) = oracle.estimates([LOG_TOTAL])
        if found.exact is not None and sp.exp(found.exact) == value:
            return proved(oracle.method)
        margin, shown = found.margin + 1e-12 * abs(found.value), _power_of_ten(found.value)
        if abs(claimed - found.value) > 2 * margin + oracle.missable_error:
            return refuted("checking.differs", claimed=value, found=shown)
        if abs(claimed - found.value) <= margin <= oracle.accepted_margin:
            return agrees("checking.by_logarithms", max(margin, 1e-10), found=shown)
        return undecided("checking.unsettled")

    return consult_oracles(problem.given(event), [sp.S.One], test, effort)


def _power_of_ten(logarithm: float) -> Numeral:
    """The number with this natural logarithm, to the digits that a float of the logarithm can give."""
    exponent, fraction = divmod(logarithm / math.log(10), 1)
    return Numeral(f"{10**fraction:.4g}e{exponent:.0f}", rounded=True)
