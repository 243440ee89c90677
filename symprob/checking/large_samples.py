"""Simulating a statistic of long sequences, with all its terms in one array."""

import numpy as np
import sympy as sp

from symprob.checking.floats.arrays import Array, ArrayEvaluator
from symprob.checking.plans.stage import stages_of
from symprob.errors import Unsolved
from symprob.families.copies import Copies
from symprob.model.sequence_terms import OrderStatistic, SequenceTerm, SumOfTerms, outermost
from symprob.model.variables import Variable, draw, variables_in

REPETITIONS = 400
_POOL = 2**15


def _independent_draws(variables: list[Variable], count: int, rng: np.random.Generator) -> list[Array]:
    """Rows of `count` copies of the variables of one draw, picked from a weighted pool."""
    columns, log_weights = ArrayEvaluator({}), np.zeros(_POOL)
    for stage in stages_of(variables):
        uniform = (rng.permutation(_POOL) + rng.random(_POOL)) / _POOL
        values, weights, _ = stage.source.draw_values(columns, uniform, 0.0)
        columns, log_weights = columns.with_values({stage.variable: values}), log_weights + weights
    running = np.cumsum(np.nan_to_num(np.exp(log_weights), posinf=0.0))
    if not abs(running[-1] / _POOL - 1) < 0.05:
        raise Unsolved("checking.unsettled")
    table = np.searchsorted(running, (np.arange(8 * _POOL) + 0.5) / (8 * _POOL) * running[-1])
    picked = table[rng.integers(len(table), size=(REPETITIONS, count))]
    return [np.broadcast_to(columns(variable), _POOL)[picked] for variable in variables]


def simulated(statistic: sp.Basic) -> Array:
    """Independent values of a statistic whose laws and lengths are numbers."""
    rng = np.random.default_rng(0)
    data: dict[sp.Basic, Array] = {}
    for siblings in dict.fromkeys(variable.siblings for variable in variables_in(statistic)):
        law, count, single = siblings[0].law, 1, list(siblings)
        if siblings[0].parents or not getattr(law, "replacement", True):
            raise Unsolved("checking.no_method")
        if isinstance(law, Copies):
            count, single = int(law.length), list(draw(law.law, [(variable.stem, None) for variable in siblings]))
        data |= dict(zip(siblings, _independent_draws(single, count, rng), strict=True))
    return np.broadcast_to(_evaluated(statistic, data), (REPETITIONS, 1))[:, 0]


def _evaluated(expression: sp.Basic, known: dict[sp.Basic, Array]) -> Array:
    """The values, with a row for each repetition and a column for each value of an aggregate's index."""
    nodes = {}
    for node in set(outermost(expression)):
        if isinstance(node, SequenceTerm):
            nodes[node] = known[node.sequence][:, np.ravel(ArrayEvaluator(known)(node.index)).astype(int) - 1]
            continue
        if not all(end.is_Integer for end in node.args[2:]) or not node.free_symbols <= set(variables_in(node)):
            raise Unsolved("checking.no_method")
        terms = _evaluated(node.body, known | {node.index: np.arange(int(node.low), int(node.high) + 1.0)[None]})
        if isinstance(node, OrderStatistic):
            nodes[node] = np.partition(terms, int(node.rank) - 1)[:, int(node.rank) - 1, None]
        elif isinstance(node, SumOfTerms):
            nodes[node] = np.sum(terms, 1, float, keepdims=True)
        else:
            raise Unsolved("checking.no_method")
    return ArrayEvaluator(known | nodes)(expression)
