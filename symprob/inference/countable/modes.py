"""The textbook's argument for the mode of a binomial or Poisson variable, from the ratio of neighbouring masses."""

import sympy as sp

from symprob.derivation.formula import Weighted, quotient, relation, show, show_each
from symprob.derivation.steps import Derived, chain, step
from symprob.exact.constants import floor
from symprob.families.discrete import Binomial, Poisson
from symprob.inference.countable.lattice_cells import index_named, taken_names
from symprob.inference.tails import written_density
from symprob.model.problem import Problem
from symprob.model.variables import Variable


def mode_by_ratio(problem: Problem, count: sp.Basic) -> Derived[sp.Basic] | None:
    """It needs fractions for parameters, a variable that is not constant, and no evidence."""
    if problem.has_evidence or not isinstance(count, Variable) or not isinstance(law := count.law, Binomial | Poisson):
        return None
    if not all(parameter.is_Rational for parameter in law.parameters) or law.variance() == 0:
        return None
    k = index_named("k", taken_names(problem, count))
    if isinstance(law, Poisson):
        turn = law.mean()
        ratio, bound = quotient(turn, k), relation(k, "<=" if turn.is_Integer else "<", turn)
    else:
        turn = (law.n + 1) * law.p
        ratio = quotient(*(Weighted(show_each(pair)) for pair in ((law.p, law.n + 1 - k), (1 - law.p, k))))
        bound = relation(k, "<=" if turn.is_Integer else "<", (show(law.n) + 1) * law.p, "=", turn)
    here, before = (problem.head("P", relation(count, "=", value)) for value in (k, k - 1))
    masses = written_density(law, k) / written_density(law, k - 1)
    compared = step("countable.neighbours", chain(here / before, masses, ratio))
    if turn.is_Integer:
        last = step("countable.two_modes", bound=bound, first=turn - 1, second=turn)
        return Derived(sp.FiniteSet(turn - 1, turn), lambda: [compared, last])
    return Derived(floor(turn), lambda: [compared, step("countable.one_mode", bound=bound, mode=floor(turn))])
