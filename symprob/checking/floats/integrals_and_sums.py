"""Floating-point values of integrals, by double exponential quadrature, and of sums; `nan` unless clearly converged."""

from typing import Any

import numpy as np
import sympy as sp

from symprob.checking.floats.double_exponential import map_onto_interval
from symprob.errors import Unsolved
from symprob.thresholds.checking import ARRAY_CELLS, INTEGRAL_NODES, SUM_TERMS


def integral_or_sum(node: sp.Integral | sp.Sum, evaluator: Any) -> Any:
    """The value of an integral or a sum at each point of `evaluator`, which is an `ArrayEvaluator`."""
    *inner, (variable, *ends) = node.limits
    body = node.func(node.function, *inner) if inner else node.function
    outside = np.broadcast_shapes(*(np.shape(evaluator(symbol)) for symbol in node.free_symbols))
    low, high = map(evaluator, ends) if ends else (np.nan, np.nan)
    count = INTEGRAL_NODES if isinstance(node, sp.Integral) else np.clip(np.max(high - low) + 1, 1, SUM_TERMS)
    if not count * np.prod(outside) <= ARRAY_CELLS:
        raise Unsolved("checking.no_evaluation", expression=node)
    places = np.arange(count).reshape(-1, *[1] * len(outside))
    if isinstance(node, sp.Sum):
        terms = np.where(low + places <= high, evaluator.with_values({variable: low + places})(body), 0.0)
        total = terms.sum(0)
        doubt = np.where(high - low < SUM_TERMS, 0.0, np.abs(terms[SUM_TERMS // 2 :]).sum(0))
    else:
        x, log_slope, fringe = map_onto_interval((places + 0.5) / count, np.minimum(low, high), np.maximum(low, high))
        terms = evaluator.with_values({variable: x})(body) * np.exp(log_slope) * np.sign(high - low) / count
        terms = np.where(fringe & ~np.isfinite(terms), 0.0, terms)
        total = terms.sum(0)
        doubt = np.abs(total - 2 * terms[::2].sum(0)) + np.abs(terms * fringe).sum(0)
    # Strictly less, since a rule that met only zeros may have stepped over the peak.
    return np.where(doubt + 1e-13 * np.abs(terms).sum(0) < 1e-7 * np.abs(total), total, np.nan)
