"""Truncation: a variable's values are looked for only in the tail to which the evidence confines it."""

import math
from collections.abc import Sequence
from dataclasses import replace

import sympy as sp
from sympy.core.relational import Relational

from symprob.checking.floats.arrays import float_value
from symprob.checking.plans.conditional_laws import DensityLaw
from symprob.checking.plans.stage import PlanStage

_MIRRORED = str.maketrans("<>", "><")


def limit_set_by(event: sp.Basic, variable: sp.Symbol) -> tuple[str, sp.Expr] | None:
    """The sign and the constant, if the event compares the variable with a constant."""
    if not isinstance(event, Relational) or event.rel_op == "!=":
        return None
    if event.lhs == variable and event.rhs.is_number:
        return event.rel_op, event.rhs
    if event.rhs == variable and event.lhs.is_number:
        return event.rel_op.translate(_MIRRORED), event.lhs
    return None


def truncated_stage(stage: PlanStage, events: Sequence[sp.Basic]) -> PlanStage:
    """The stage with the constant bounds of a named family drawn in to a tail that the events confine it to."""
    source = stage.source
    if not isinstance(source, DensityLaw) or source.family is None or stage.needs:
        return stage
    limits = [limit for event in events if (limit := limit_set_by(event, stage.variable))]
    if not (limits and all(part.is_number for part in (source.low, source.high, source.mean))):
        return stage
    low = max([source.low, *(end for sign, end in limits if ">" in sign)], key=float_value)
    high = min([source.high, *(end for sign, end in limits if "<" in sign)], key=float_value)
    first, last, mean = map(float_value, (low, high, source.mean))
    # Values are spread out from the bounds, which would lose a peak that lies far between them.
    if not (first < last and math.isfinite(mean)) or first <= mean <= last:
        return stage
    if source.discrete:
        low = sp.Integer(math.floor(first)) if low != source.low else low
        high = sp.Integer(math.ceil(last)) if high != source.high else high
    # A far tail lies very close to its limit, where there is no pole.
    return replace(stage, source=replace(source, low=low, high=high, crowding=1e-12))
