"""The teacher's argument for a value that has been found."""

from symprob.derivation.steps import chain, grid, step
from symprob.inference.finite.measures import chance, chances


def event_working(problem, event):
    yield step("finite.by_model", chain(problem.head("P", event), chance(problem, event)))


def law_working(problem, quantities):
    rows = list(chances(problem, quantities).items())[:20]
    yield step("finite.by_model", grid([*map(problem.show, quantities), "P"], [(*k, p) for k, p in rows]))


def modes_working(problem, quantities, best):
    yield step("finite.by_model")


def pieces_working(question):
    return lambda problem, arguments, value: [step("finite.by_model", chain(problem.head(question, *arguments), value))]
