"""Claimed values against what an oracle finds, and the order in which oracles are asked."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import sympy as sp
from flint import ctx

from symprob.checking.arrays import as_float
from symprob.checking.enumeration import Enumeration
from symprob.checking.listing import Listing
from symprob.checking.oracle import Estimate, Oracle
from symprob.checking.sampling import Sampling
from symprob.checking.verdict import Verdict, agrees, proved, refuted, undecided
from symprob.derivation.formula import Numeral
from symprob.errors import Unsolved
from symprob.exact.balls import ball
from symprob.model.problem import Problem


def rounded(number: float) -> Numeral:
    return Numeral(f"{number:.6g}", rounded=True)


def sameness(first: sp.Expr, second: sp.Expr) -> Verdict:
    """The verdict that two exact constants are equal."""
    gap = sp.S.Zero if first == second else first - second
    if gap == 0 or (sp.count_ops(gap) < 200 and sp.expand(sp.expand_log(gap, factor=True)) == 0):
        return proved("checking.by_enumeration")
    with ctx.workprec(120):
        enclosure = ball(gap)
    if gap not in (sp.oo, -sp.oo) and not enclosure.is_finite():
        return undecided("checking.no_evaluation", expression=first)
    if enclosure.contains(0):
        return agrees("checking.by_enumeration")
    return refuted("checking.differs", claimed=first, found=second)


def compared(claimed: sp.Expr, found: Estimate, oracle: Oracle, yardstick: float = 0.0) -> Verdict:
    """The verdict on one value. The margin has to be small beside the value, or beside `yardstick` if that is set."""
    if found.exact is not None:
        return sameness(claimed, found.exact)
    number = as_float(claimed)
    words = {"claimed": claimed, "found": rounded(found.value)}
    if math.isinf(found.value):
        return agrees("checking.diverges") if claimed == sp.S(found.value) else undecided("checking.unsettled")
    if math.isnan(number) or (math.isinf(number) and claimed.is_finite):
        return undecided("checking.no_evaluation", expression=claimed)
    if claimed == 0 and oracle.resolution and 0 < abs(found.value) < 1e-6 and abs(found.value) > found.margin:
        # Rounding may have carried points near an end of the support across it.
        return undecided("checking.unsettled")
    if not found.margin < math.inf or math.isnan(found.value):
        return undecided("checking.unsettled")
    if claimed.has(sp.Integral, sp.Sum):
        found = found.widened(1e-6 * abs(number))
    gap = abs(number - found.value)
    if gap > 2 * found.margin + oracle.grain * abs(found.value) + 1e-290 or math.isinf(number):
        return refuted("checking.differs", **words)
    if gap <= found.margin + 1e-290 and found.margin <= oracle.demand * (yardstick or abs(number) or 0.05):
        return agrees(oracle.method, found=words["found"], margin=Numeral(f"{found.margin:.1g}"))
    return undecided("checking.too_coarse", found=words["found"], margin=Numeral(f"{found.margin:.1g}"))


def confirmed(oracle: Oracle) -> Verdict:
    """The verdict on a claim that passed tests other than a comparison of values."""
    return proved(oracle.method) if oracle.exact else agrees("checking.by_tests")


def _oracles(problem: Problem, targets: Sequence[sp.Basic]) -> Iterator[Callable[[], Oracle]]:
    yield from (partial(method, problem, targets) for method in (Enumeration, Listing))
    yield from (partial(Sampling, problem, targets, thorough=thorough) for thorough in (False, True))


def consulted(
    problem: Problem, targets: Sequence[sp.Basic], test: Callable[[Oracle], Verdict], *, totalled: bool = True
) -> Verdict:
    """The verdict of the first oracle that can decide the test. Unless `totalled`, the laws may not total 1."""
    verdict = undecided("checking.no_method")
    variables = problem.variables(*targets)
    bare = problem.condition is sp.true and not problem.samples and not any(v.parents for v in variables)
    for make in _oracles(problem, targets):
        try:
            oracle = make()
            # Without evidence the weights total 1, unless the oracle missed some of them.
            if totalled and bare and abs(oracle.log_total) > 0.1:
                raise Unsolved("checking.evidence_missed")
            found = test(oracle)
        except Unsolved as reason:
            if reason.key == "checking.impossible":
                return Verdict("undecided", reason)
            verdict = Verdict("undecided", reason)
        else:
            if found or (found.status == "refuted" and oracle.final):
                return found
            verdict = found if found.status == "undecided" else verdict
    return verdict
