"""A posterior density as a chain of laws: the last parameter given the others, which then have it integrated out."""

from collections.abc import Iterator
from typing import Any

import sympy as sp

from symprob.derivation.formula import Name, applied, product, relation
from symprob.derivation.steps import Derived, Step, step
from symprob.errors import Unsolved
from symprob.exact.identities import merged
from symprob.exact.logic import all_of, conjuncts
from symprob.families.vectors import Dirichlet
from symprob.inference.bayes.belief import Belief, Block, Posterior
from symprob.inference.bayes.conditionals import Conditional, Kernel, by_name, normalised
from symprob.model.chances import density_on_support
from symprob.model.variables import variables_in


def factored(belief: Belief, weighed: bool) -> Posterior | None:
    """The posterior of parameters that have densities or infinitely many values; None if the data are impossible."""
    densities = [density_on_support(law, _point(block), belief.ranges) for block, law in belief.priors.items()]
    prior = sp.Mul(*(density for density, _ in densities))
    region = all_of([belief.support, *(support for _, support in densities)])
    kernel = Kernel(prior * belief.likelihood, conjuncts(region), tuple(belief.variables), belief.ranges)
    provisos, determined = [part for part in kernel.region if not variables_in(part)], {}
    found: list[Conditional] = []
    start = kernel
    while kernel.variables:
        conditional = by_name(kernel, belief.priors)
        if conditional is None and (simplex := _simplex(kernel, belief)):
            determined[simplex[-1]] = 1 - sp.Add(*simplex[:-1])
            kernel = kernel.at(simplex[-1], determined[simplex[-1]])
            continue
        if conditional is None and belief.named_only:
            raise Unsolved("inference.no_method")
        conditional = conditional or normalised(kernel)
        if conditional is None:
            return None
        found.append(conditional)
        provisos += conditional.provisos
        kernel = kernel.without(conditional, weighed)
    ranges = belief.ranges.assuming(*provisos)
    if ranges.empty:
        return None

    def working() -> Iterator[Step | Derived[Any]]:
        if found:
            yield _bayes_rule(belief, prior, start)
        for place, conditional in enumerate(found):
            yield from conditional.steps(belief, first=len(found) == 1, integrated=place > 0)
        if weighed and found:
            yield step("bayes.weight", relation(Name("w"), "=", kernel.body))

    laws = {conditional.block: conditional.law for conditional in reversed(found)}
    open_provisos = tuple(part for part in provisos if not belief.ranges.holds(part))
    return Posterior(laws, kernel.body, Derived(None, working), open_provisos, determined)


def _point(block: Block) -> sp.Basic:
    return sp.Tuple(*block) if len(block) > 1 else block[0]


def _simplex(kernel: Kernel, belief: Belief) -> Block:
    """Proportions that are all still free, though they total 1."""
    blocks = (block for block, law in belief.priors.items() if isinstance(law, Dirichlet))
    return next((block for block in blocks if block[-1] in kernel.variables), ())


def _bayes_rule(belief: Belief, prior: sp.Expr, kernel: Kernel) -> Step:
    variables = belief.variables
    parts = [part.as_independent(*variables, as_Add=False)[1] for part in (prior, belief.likelihood, kernel.body)]
    general = applied(Name("pi"), *variables) * applied("L", *variables)
    apart = product(part for part in parts[:2] if part != 1)
    sides = [belief.head(*variables), general, *([apart] if 1 not in parts else []), merged(parts[2])]
    line = relation(*[piece for side in sides for piece in (side, "propto")][:-1])
    return step("bayes.rule", belief.where(line, kernel.written_region))
