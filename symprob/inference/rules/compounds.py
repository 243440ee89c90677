"""Compound distributions: Poisson thinning and splitting, beta-binomial, gamma-Poisson, and Dirichlet proportions."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import sympy as sp

from symprob.derivation.formula import (
    Formula,
    Operator,
    applied,
    function,
    product,
    quotient,
    relation,
    show,
    written_sum,
)
from symprob.derivation.steps import Step, chain, step
from symprob.families.bounded import Beta, Uniform
from symprob.families.discrete import Bernoulli, BetaBinomial, Binomial, Geometric, NegativeBinomial, Poisson
from symprob.families.distribution import Distribution
from symprob.families.half_line import Exponential, Gamma
from symprob.families.listed_laws import Table
from symprob.families.vectors import Dirichlet, Multinomial
from symprob.inference.rules.family_sums import unused_letter
from symprob.inference.rules.model_structure import distributed_as
from symprob.inference.rules.reductions import Reduction, fixed_steps
from symprob.inference.tails import written_density
from symprob.model.moment_questions import finite_formula
from symprob.model.problem import Problem
from symprob.model.variables import Variable, ancestry, draw, variables_in


def _is_independent_of(parent: Variable, *expressions: sp.Basic) -> bool:
    return parent not in ancestry(variables_in(*expressions))


def _thinned_law(count: Distribution, p: sp.Expr) -> Distribution | None:
    """The law of the number kept, when each of a random number of items is kept with probability p."""
    if isinstance(count, Poisson):
        return Poisson.of(count.rate * p)
    if isinstance(count, Binomial):
        return Binomial.of(count.n, count.p * p)
    if isinstance(count, NegativeBinomial):
        return NegativeBinomial.of(count.r, sp.factor(count.p / (count.p + p - count.p * p)))
    return None


def _compound_law(law: Distribution, parent: Variable, problem: Problem) -> tuple[str, Distribution | None]:
    """The sentence and the family for a law with its random parameter averaged out, if they are a known pair."""
    prior = Beta.of(1, 1) if parent.law == Uniform.of(0, 1) else parent.law
    prior = Gamma.of(1, prior.rate) if isinstance(prior, Exponential) else prior
    if isinstance(law, Binomial) and law.n == parent and _is_independent_of(parent, law.p):
        return "rules.thinning", _thinned_law(prior, law.p)
    if isinstance(prior, Beta) and isinstance(law, Bernoulli) and law.p == parent:
        return "rules.mean_chance", Bernoulli.of(prior.mean())
    if isinstance(prior, Beta) and isinstance(law, Binomial) and law.p == parent and _is_independent_of(parent, law.n):
        return "rules.beta_binomial", BetaBinomial.of(law.n, prior.a, prior.b)
    if isinstance(prior, Gamma) and isinstance(law, Poisson) and not variables_in(time := law.rate / parent):
        law = NegativeBinomial.of(prior.shape, prior.rate / (prior.rate + time))
        return "rules.gamma_poisson", law if problem.ranges.holds(time >= 0) else None
    if isinstance(prior, Geometric) and isinstance(law, Gamma) and law.shape == parent and not variables_in(law.rate):
        return "moments.uniqueness", Exponential.of(law.rate * prior.p)
    return "", None


def marginalise_parameter(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """A parameter that only one variable depends on is averaged out, if a family results and there is no sample."""
    if problem.samples:
        return None
    variables, mentioned = problem.variables(*targets), set(variables_in(problem.condition, *targets))
    children: dict[Variable, list[Variable]] = {}
    for variable in variables:
        for parent in variable.parents:
            children.setdefault(parent, []).append(variable)
    for parent, (child, *others) in children.items():
        if not others and parent not in mentioned and len(parent.siblings) == 1:
            rule, law = _compound_law(child.law, parent, problem)
            # The mass function of a mixed Poisson count is derived, if it is the very thing asked for.
            is_asked = isinstance(targets[0], sp.Eq) and targets[0].rhs.is_Symbol and mentioned == {child}
            if law and not (is_asked and isinstance(child.law, Poisson) and not problem.has_evidence):
                working = partial(_compound_steps, problem, targets, rule, child, parent, law)
                return Reduction(*problem.substituted({}, *targets, laws={child: law}), working)
    return None


def _compound_steps(
    problem: Problem, targets: tuple[sp.Basic, ...], rule: str, child: Variable, parent: Variable, law: Distribution
) -> Iterator[Step]:
    """Why the child has this law once its parent is averaged out. Only thinning keeps a binomial or Poisson law."""
    if isinstance(law, Binomial):
        yield thinned_trials_step(problem, child, parent, law)
    elif isinstance(law, Poisson):
        yield from _thinned_poisson_steps(problem.unconditioned, child, parent)
        yield step("countable.recognised", distributed_as(problem, law, child), law=law)
    elif isinstance(law, Exponential):
        yield from _geometric_gamma_steps(problem, targets, child, parent, law)
        yield step(rule, distributed_as(problem, law, child), law=law)
    else:
        integral = [_beta_binomial_integral(problem, child, parent, law)] if isinstance(law, BetaBinomial) else []
        yield step(rule, *integral, distributed_as(problem, law, child), parent=parent)


def _beta_binomial_integral(problem: Problem, child: Variable, parent: Variable, law: BetaBinomial) -> Formula:
    """The mass function as the integral of the binomial probability against the beta density."""
    k = sp.Symbol(unused_letter(problem, (child,), "kxy"), integer=True, nonnegative=True)
    letter = parent.name if parent.name.islower() else unused_letter(problem, (child,), "puv")
    p, (n, a, b) = sp.Symbol(letter, positive=True), law.parameters
    chance = product([function("binomial", n, k), p**k, (1 - p) ** (n - k)])
    body = chance * quotient(p ** (a - 1) * (1 - p) ** (b - 1), function("beta", a, b))
    integral = Operator("integral", body, show(p), show(0), show(1))
    return relation(
        problem.unconditioned.head("P", relation(child, "=", k)), "=", integral, "=", written_density(law, k)
    )


def _geometric_gamma_steps(
    problem: Problem, targets: tuple[sp.Basic, ...], child: Variable, parent: Variable, law: Exponential
) -> Iterator[Step]:
    """The moment generating function of a gamma variable with a geometric shape, by the geometric series."""
    t = sp.Symbol(unused_letter(problem, targets, "tsu"), real=True)
    n = sp.Symbol(unused_letter(problem, (child,), "nkm"), integer=True, positive=True)
    p, rate = parent.law.parameters[0], child.law.parameters[1]
    each, power, case = show(rate / (rate - t)), sp.exp(t * child), relation(parent, "=", n)
    head, given = applied("E", power), applied("E", power, given=case)
    yield step("rules.gamma_mgf", relation(given, "=", each**n), bound=relation(t, "<", rate))
    terms = given * applied("P", case), each**n * show(1 - p) ** (show(n) - 1) * p
    yield step("rules.total_expectation", chain(head, *(written_sum(term, n, 1, sp.oo) for term in terms)))
    ratio = show(1 - p) * each
    line = chain(head, show(p) * each / (show(1) - ratio), finite_formula(law.mgf(t)))
    yield step("rules.geometric_ratio", line, ratio=ratio, bound=relation(t, "<", law.rate))


def thinned_trials_step(problem: Problem, child: Variable, parent: Variable, law: Binomial) -> Step:
    """A trial counts if it succeeds and is then kept."""
    both = show(parent.law.parameters[1]) * child.law.parameters[1]
    chance = relation(both, "=", law.p) if law.p.is_number else show(law.p)
    line = distributed_as(problem, law, child)
    return step("rules.thinned_trials", line, trials=law.n, parent=parent, child=child, chance=chance)


def _thinned_poisson_steps(problem: Problem, child: Variable, parent: Variable) -> Iterator[Step]:
    """The mass function of the number kept, by total probability and the exponential series."""
    rate, p = parent.law.parameters[0], child.law.parameters[1]
    k, n, j = (
        sp.Symbol(unused_letter(problem, (child,), letters), integer=True, nonnegative=True)
        for letters in ("kxy", "nmr", "jil")
    )
    case, kept = relation(parent, "=", n), relation(child, "=", k)
    within = replace(problem, supposed=(case, *problem.supposed))
    head = problem.head("P", kept)
    masses = show(rate) ** n * sp.exp(-rate) / function("factorial", n) * function("binomial", n, k)
    links = (
        written_sum(problem.head("P", case) * within.head("P", kept), n, k, sp.oo),
        written_sum(masses * show(p) ** k * show(1 - p) ** (show(n) - k), n, k, sp.oo),
    )
    yield step("rules.thinned_total", chain(head, *links), causes=parent, k=k)
    outside, lost = show(rate * p) ** k * sp.exp(-rate) / function("factorial", k), rate * (1 - p)
    links_after = (
        outside * written_sum(show(lost) ** j / function("factorial", j), j, 0, sp.oo),
        outside * sp.exp(lost),
        show(rate * p) ** k * sp.exp(-rate * p) / function("factorial", k),
    )
    yield step("rules.thinned_series", chain(head, *links_after), index=relation(j, "=", show(n) - k))


def is_given_thinned_count(problem: Problem, _: object) -> bool:
    """Whether all that is given is the number kept of a Poisson count whose mean is not random."""
    kept = problem.condition.lhs if isinstance(problem.condition, sp.Eq) else None
    if not isinstance(kept, Variable) or not isinstance(kept.law, Binomial):
        return False
    return isinstance(whole := kept.law.n, Variable) and isinstance(whole.law, Poisson) and not whole.parents


def split_poisson(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """A Poisson number of items sorted with fixed probabilities gives independent Poisson counts. Needs no sample."""
    if problem.samples:
        return None
    for child in problem.variables(*targets):
        law = child.law
        if isinstance(law, Binomial | Multinomial) and isinstance(law.n, Variable) and isinstance(law.n.law, Poisson):
            chances = (law.p, 1 - law.p) if isinstance(law, Binomial) else tuple(law.chances)
            if not variables_in(*chances):
                return _poisson_counts(problem, targets, child, chances)
    return None


def _poisson_counts(
    problem: Problem, targets: tuple[sp.Basic, ...], child: Variable, chances: tuple[sp.Expr, ...]
) -> Reduction:
    whole = child.law.parameters[0]
    places = [(v.stem, v.index) for v in child.siblings] + [(unused_letter(problem, targets, "RMWVZ"), None)]
    parts = [draw(Poisson.of(whole.law.rate * p), [place])[0] for p, place in zip(chances, places, strict=False)]
    values = {whole: sp.Add(*parts), **dict(zip(child.siblings, parts, strict=False))}

    def working() -> Iterator[Step]:
        counts = [sp.Symbol(f"k{place}", integer=True, nonnegative=True) for place in range(1, len(parts) + 1)]
        head = applied("P", *(relation(part, "=", count) for part, count in zip(parts, counts, strict=True)))
        powers = (p**k / sp.factorial(k) for p, k in zip(chances, counts, strict=True))
        sorting = sp.factorial(sp.Add(*counts)) * sp.Mul(*powers)
        masses = [show(part.law.density(count)) for part, count in zip(parts, counts, strict=True)]
        joint = chain(head, show(whole.law.density(sp.Add(*counts))) * sorting, product(masses))
        if len(parts) > len(child.siblings):
            yield step("rules.remainder", relation(parts[-1], "=", show(whole) - child))
        yield step("rules.splitting", joint, *(relation(part, "~", part.law) for part in parts), whole=whole)

    return Reduction(*problem.substituted(values, *targets), working)


def average_dirichlet(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """A draw with Dirichlet probabilities takes their means, if nothing else involves them and there is no sample."""
    if problem.samples:
        return None
    variables, mentioned = problem.variables(*targets), variables_in(problem.condition, *targets)
    for child in variables:
        law = child.law
        shares = law.weights if isinstance(law, Table) and not variables_in(law.values) else ()
        if shares and isinstance(shares[0], Variable) and isinstance(prior := shares[0].law, Dirichlet):
            others = {parent for v in variables if v not in child.siblings for parent in v.parents}.union(mentioned)
            if set(shares) == set(shares[0].siblings) and others.isdisjoint(shares):
                means = sp.Tuple(*(prior.marginal(share.position).mean() for share in shares))
                table = law.with_parameters((law.parameters[0], means))
                said = step("rules.mean_proportions", distributed_as(problem, table, child.point))
                return Reduction(*problem.substituted({}, *targets, laws={child: table}), fixed_steps(said))
    return None


def aggregate_dirichlet(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """Dirichlet aggregation: two or more proportions that nothing involves become one. Needs no sample."""
    if problem.samples:
        return None
    variables = problem.variables(*targets)
    for siblings in dict.fromkeys(v.siblings for v in variables if isinstance(v.law, Dirichlet)):
        used, unused = sp.sift(siblings, variables.__contains__, binary=True)
        if len(used) > 1 and len(unused) > 1:
            weights = siblings[0].law.parameters[0]
            law = Dirichlet([*(weights[v.position] for v in used), sp.Add(*(weights[v.position] for v in unused))])
            fresh = draw(law, [*((v.stem, v.index) for v in used), (f"{unused[0].stem}_rest", None)])
            said = step("rules.pooled", distributed_as(problem, law, sp.Tuple(*used, sp.Add(*unused))))
            return Reduction(*problem.substituted(dict(zip(used, fresh, strict=False)), *targets), fixed_steps(said))
    return None
