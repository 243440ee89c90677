from typing import NamedTuple, Any

from symprob.derivation.steps import chain, step


class Alike(NamedTuple):
    times: int
    factor: Any
    parts: Any


def mean_working(problem, quantity, *rest):
    yield step("finite.by_model", chain(problem.head("E", quantity), rest[-1]))


covariances_working = linearity_working = mean_working
