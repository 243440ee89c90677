"""How much work a check may do. Work is counted and never timed, so a verdict is the same on every machine."""

import math
from dataclasses import dataclass
from itertools import chain, islice

import sympy as sp

from symprob.errors import Unsolved
from symprob.model.problem import Claim

_NODES_PER_VARIABLE, _NODES_PER_OBSERVATION = 15, 3


@dataclass(frozen=True)
class Effort:
    """Limits on the work of one check. What lies beyond them is left undecided."""

    exhaustive: bool
    """Whether to use the slow methods too: the derivation's lines, algebra on formulas, always a long simulation.

    Without them a refutation is only a suspicion, which a thorough check has to confirm.
    """
    size: float
    """Nodes of the expressions in the model, the question and the value, with more for each variable and datum."""
    answers: float
    """Earlier answers that the question uses."""
    operations: int
    """Operations on fractions, in an exact listing of outcomes."""
    cells: int
    """Outcomes listed at once in floating point."""
    draws: int
    """Values drawn for a simulation, in all its batches."""
    points: int
    """Typical values of the symbols at which a formula is tried."""
    corners: int
    """Ends of ranges and special values at which it is tried."""
    atoms: int
    """Smallest events whose probabilities are searched, where only facts about events are known."""
    evaluations: int
    """Densities worked out in a search for a maximum, for each point that the search tries."""


THOROUGH = Effort(
    exhaustive=True,
    size=math.inf,
    answers=math.inf,
    operations=400_000,
    cells=2_500_000,
    draws=2_500_000,
    points=3,
    corners=12,
    atoms=300,
    evaluations=1500,
)
QUICK = Effort(
    exhaustive=False,
    size=2500,
    answers=6,
    operations=20_000,
    cells=200_000,
    draws=400_000,
    points=2,
    corners=6,
    atoms=32,
    evaluations=200,
)


def require_affordable(claim: Claim, value: sp.Basic, effort: Effort) -> None:
    """Raise `Unsolved` if the claim is too large for the effort, without going through all of it."""
    if effort.size == math.inf:
        return
    problem = claim.problem
    stated = [*claim.targets, *claim.points, *(fact.relation for fact in problem.facts)]
    domains = [*claim.domains.expressions()]
    variables = problem.variables(*stated, *domains)
    data = sum(len(sample.counts) + 10 * len(sample.censored) for sample in problem.samples)
    features = [getattr(variable.law, "feature", None) for variable in variables]
    data += sum(len(getattr(feature, "values", ())) for feature in features)
    left = int(effort.size) - _NODES_PER_VARIABLE * len(variables) - _NODES_PER_OBSERVATION * data
    parameters = {id(variable.law): variable.law.parameters for variable in variables}.values()
    # A domain repeats parts of the question, such as a divisor, whose values are worked out only once.
    for parts in (chain([value, problem.condition], stated, *parameters), *([part] for part in domains)):
        nodes = chain.from_iterable(map(sp.preorder_traversal, parts))
        if left < 0 or next(islice(nodes, left, None), None) is not None:
            raise Unsolved("checking.too_large")
