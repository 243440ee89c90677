"""Dirichlet proportions that need not all be integrated over."""

import sympy as sp

from symprob.derivation.steps import step
from symprob.families.tables import Table
from symprob.families.vectors import Dirichlet
from symprob.inference.rules.structure import Reduction, distributed, saying
from symprob.model.problem import Problem
from symprob.model.variables import Variable, draw, variables_in


def averaged(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """One draw from a table of random proportions, which nothing else tells about, has their means as its chances."""
    variables, mentioned = problem.variables(*targets), variables_in(problem.condition, *targets)
    for child in variables:
        law = child.law
        shares = law.weights if isinstance(law, Table) and not variables_in(law.values) else ()
        if shares and isinstance(shares[0], Variable) and isinstance(prior := shares[0].law, Dirichlet):
            others = {parent for v in variables if v not in child.siblings for parent in v.parents}.union(mentioned)
            if set(shares) == set(shares[0].siblings) and others.isdisjoint(shares):
                means = sp.Tuple(*(prior.marginal(share.position).mean() for share in shares))
                table = law.with_parameters((law.parameters[0], means))
                said = step("rules.mean_proportions", distributed(problem, table, child.point))
                return Reduction(*problem.substituted({}, *targets, laws={child: table}), saying(said))
    return None


def pooled(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """The proportions that a question does not involve are added together into one."""
    variables = problem.variables(*targets)
    for siblings in dict.fromkeys(v.siblings for v in variables if isinstance(v.law, Dirichlet)):
        used, unused = sp.sift(siblings, variables.__contains__, binary=True)
        if len(used) > 1 and len(unused) > 1:
            weights = siblings[0].law.parameters[0]
            law = Dirichlet([*(weights[v.position] for v in used), sp.Add(*(weights[v.position] for v in unused))])
            fresh = draw(law, [*((v.stem, v.index) for v in used), (f"{unused[0].stem}_rest", None)])
            said = step("rules.pooled", distributed(problem, law, sp.Tuple(*used, sp.Add(*unused))))
            return Reduction(*problem.substituted(dict(zip(used, fresh, strict=False)), *targets), saying(said))
    return None
