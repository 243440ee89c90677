"""The maximum a posteriori estimate (MAP): the mode of prior times likelihood, or of the posterior itself."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import sympy as sp

from symprob.derivation.formula import (
    CaseList,
    Name,
    applied,
    listed,
    name_of,
    phrase,
    quotient,
    relation,
    show,
)
from symprob.derivation.steps import Derived, Role, Shortcut, Step, chain, step
from symprob.errors import Invalid, NoMethod, Undefined, Unsolved
from symprob.estimation.finite_mode import finite_mode
from symprob.estimation.invariance import estimate_by_cases
from symprob.estimation.joint_factors import FactoredJoint, factor_joint
from symprob.estimation.likelihood_steps import (
    has_short_data,
    likelihood_steps,
    maximising_steps,
    write_bounds,
    write_domain,
    write_likelihood,
)
from symprob.estimation.maxima import global_maximum
from symprob.estimation.maxima.objective import Notation, Objective, PlainNotation
from symprob.estimation.maxima.segments import solve_for_bounds
from symprob.estimation.maximum_likelihood import maximising_estimate
from symprob.estimation.parameters import symbol_for, with_nonempty_samples
from symprob.exact.assumptions import Assumptions
from symprob.exact.logarithms import Power
from symprob.exact.logic import all_of, any_of, closure, compare, conjuncts
from symprob.exact.tidy import tidy
from symprob.families.by_formula import Density, Improper
from symprob.families.distribution import Distribution, Family, as_point
from symprob.families.listed_laws import Switch
from symprob.families.whole_line import Normal
from symprob.inference.bayes.updating import posterior_law, update_on_data
from symprob.inference.continuous.joint.fresh_names import value_symbols
from symprob.inference.prior_restriction import solve_with_restricted_priors
from symprob.model.law_questions import DistributionOf
from symprob.model.likelihood.factors import density_on_support
from symprob.model.likelihood.opening_lines import likelihood_name
from symprob.model.likelihood.product import Likelihood, point_likelihood, sample_likelihood
from symprob.model.likelihood.sample_statistics import Statistic
from symprob.model.parameter_ranges import improper_variables
from symprob.model.problem import Claim, Problem
from symprob.model.variables import Variable, are_discrete, has_finite_support, variables_in

Targets = Sequence[sp.Basic]
_PRIOR = Name("pi")


def posterior_mode(claim: Claim) -> Derived[sp.Basic]:
    """The most probable values of the targets together."""
    claim = replace(claim, problem=with_nonempty_samples(claim.problem))
    problem, targets, failure = claim.problem, claim.targets, None
    for target in targets:
        if not variables_in(target):
            raise Invalid("inference.no_prior", parameter=problem.show(target))
    if improper_variables(problem.variables(*targets)):
        # Prior times likelihood may have a highest point though it is no density, and then this raises.
        update_on_data(problem, targets)
    for method in _mode_methods(problem, targets):
        try:
            if method is _mode_of_product:
                return _mode_of_product(problem, targets, claim.children)
            return solve_with_restricted_priors(claim, partial(method, targets=targets))
        except Unsolved as error:
            failure = error if failure is None or isinstance(failure, NoMethod) else failure
    raise failure or NoMethod()


def _mode_methods(problem: Problem, targets: Targets) -> Iterator[Callable[..., Derived[sp.Basic]]]:
    """The methods to try, in order. Prior times likelihood is first, unless a variable must be integrated out."""
    seen = {*targets, *variables_in(problem.condition), *(sample.variable for sample in problem.samples)}
    if all(has_finite_support(variable.law) for variable in variables_in(*targets)):
        yield finite_mode
    if len(targets) == 1 and isinstance(targets[0], Variable) and not problem.has_evidence:
        yield _mode_by_derivative
    if len(set(targets)) < len(targets) or not all(isinstance(t, Variable) and not t.labels for t in targets):
        yield _mode_of_distribution
    elif all(variable in seen or has_finite_support(variable.law) for variable in problem.variables(*targets)):
        yield from (_mode_of_product, _mode_of_distribution)
    else:
        yield from (_mode_of_distribution, _mode_of_product)
    if are_discrete(problem.variables(*targets)) and not problem.samples:
        yield finite_mode


def _mode_by_derivative(problem: Problem, targets: Targets) -> Derived[sp.Basic]:
    """The mode of a density that is given by one formula with no symbols, found without logarithms."""
    law, (x,) = targets[0].law, value_symbols(problem, targets)
    if not isinstance(law, Density) or law.dimension > 1 or law.free_symbols:
        raise NoMethod()
    x = sp.Symbol(x.name, real=True)
    density, bounds = law.density(x), conjuncts(closure(law.support(x)))
    is_smooth = density.replace(sp.exp, sp.Id).is_polynomial(x)
    if not is_smooth or not all(bound.is_Relational and x in bound.args for bound in bounds):
        raise NoMethod()
    notation = PlainNotation(Name("f"), Name("f"), (x,))
    terms = sp.expand(density).as_ordered_terms() if density.is_polynomial(x) else [density]
    function = Objective(tuple(terms), (x,), tuple(bounds), Assumptions(), notation)
    best = estimate_by_cases(lambda *_: global_maximum(function), [x], function.ranges, notation, "estimation.together")

    def working() -> Iterator[Step | Derived[Any]]:
        domain = write_domain(write_bounds(bounds, [x], notation), [x])
        yield from (
            step("estimation.mode_of_density", chain(notation.head, density, notation.sum(terms)), domain=domain),
            best,
        )

    return Derived(best.value, working)


def _mode_of_density(
    density: Likelihood, ranges: Assumptions, notation: Notation, problem: Problem
) -> Derived[sp.Basic]:
    """The mode of a density or a mass. Points of probability zero count only if nothing else is left."""
    smooth = [x for x in notation.arguments if not x.is_integer]

    def without_holes(condition: sp.Basic) -> sp.Basic:
        if isinstance(condition, sp.And | sp.Or):
            return (all_of if isinstance(condition, sp.And) else any_of)(map(without_holes, condition.args))
        return sp.true if isinstance(condition, sp.Ne) and condition.has(*smooth) and not only_points else condition

    choices = (part.args if isinstance(part, sp.Or) else [part] for part in conjuncts(density.support))
    only_points = sum(all(isinstance(t, sp.Eq) and t.has(*smooth) for t in tests) for tests in choices) >= len(smooth)
    density = replace(density, supports=(without_holes(density.support),))
    is_density = len(notation.arguments) == 1 and not only_points
    return maximising_estimate(density, notation.arguments, ranges, notation, problem, is_density=is_density)


def _target_name(problem: Problem, target: sp.Basic, place: int) -> str:
    """The name of a variable or of a definition, or else a letter."""
    if isinstance(target, Variable):
        return str(symbol_for(target).name)
    return name.name if (name := name_of(problem.show(target))) else f"z{place or ''}"


def _mode_of_distribution(problem: Problem, targets: Targets) -> Derived[sp.Basic]:
    """The mode of the targets' own distribution, for when other variables have to be integrated out."""
    try:
        found = problem.solve(DistributionOf(*targets))
    except Undefined:
        # Shares that total 1 have a mode, though they have no joint density.
        if targets[1:]:
            raise NoMethod() from None
        raise
    law = found.value
    names = [_target_name(problem, target, place) for place, target in enumerate(targets)]
    symbols = tuple(sp.Symbol(name, real=True, integer=law.discrete or None) for name in names)
    if law.discrete and not all(law.is_integer(place) for place in range(len(targets))):
        raise NoMethod()
    sums = {node for part in law.parameters for node in part.atoms(sp.Sum, sp.Indexed) if node.has(sp.Indexed)}
    nonnegative = {node for node in sums if -1 not in problem.ranges.signs(node)}
    letters = {node: sp.Dummy("S", real=True, nonnegative=node in nonnegative or None) for node in sums}
    law = law.with_parameters(tuple(part.xreplace(letters) for part in law.parameters)) if letters else law
    ranges = problem.ranges.assuming(law.requirement(), *(_facts_about_sums(problem, letters) if letters else ()))
    statistics = tuple(Statistic(letter, node, show(node)) for node, letter in letters.items())
    density = replace(point_likelihood(law, as_point(symbols), ranges), statistics=statistics)
    notation = (Notation if problem.has_evidence else PlainNotation)(Name("f"), Name("g"), symbols, density.names)
    best = _mode_of_density(density, ranges, notation, problem)

    def working() -> Iterator[Step | Derived[Any]]:
        domain = write_bounds(conjuncts(density.support), symbols, notation)
        line = chain(applied("f", *symbols), write_likelihood(density, notation))
        yield from (found, step("estimation.mode", line, domain=write_domain(domain, symbols)))
        yield from maximising_steps(density, best, notation, ranges.assuming(density.support), short=True)

    return Derived(best.value, working)


def _facts_about_sums(problem: Problem, letters: dict[sp.Basic, sp.Symbol]) -> Iterator[sp.Basic]:
    """What is true in every general sample of the statistics that have these letters."""
    for sample in (sample for sample in problem.samples if sample.size is not None):
        law = sample.variable.law
        likelihood = sample_likelihood(
            sample, problem.ranges.assuming(law.requirement()), variables_in(*law.parameters)
        )
        for fact in likelihood.facts:
            # The letters are for totals, and the facts about means.
            gap = sp.expand_mul(sample.size * likelihood.stated(fact.lhs - fact.rhs).xreplace(letters))
            if not gap.has(sp.Indexed):
                yield compare(gap, fact.rel_op, 0)


def _mode_of_product(problem: Problem, targets: Targets, children: Targets) -> Derived[sp.Basic]:
    """The maximum of prior times likelihood, where the laws of the `children` are valid too."""
    plain = {variable: symbol_for(variable) for variable in targets}
    laws = {variable: variable.law.substituted(plain) for variable in targets}
    single = [v for v, law in laws.items() if law.dimension == 1 and not isinstance(law, Switch)]
    own = problem.ranges.assuming(*(density_on_support(laws[v], plain[v], problem.ranges)[1] for v in single))
    chosen = {variable: symbol_for(variable, own, integer=bool(variable.is_integer)) for variable in targets}
    if any(variable.law.discrete and not variable.is_integer for variable in targets):
        raise NoMethod()
    is_prior = problem.condition is sp.true and not problem.samples
    if is_prior and len(targets) == 1 and targets[0].name.isupper():
        # A density is a function of the variable's value, which has the small letter.
        name = value_symbols(problem, targets)[0].name
        chosen = {variable: sp.Symbol(name, **symbol.assumptions0) for variable, symbol in chosen.items()}
    symbols = tuple(chosen.values())
    own_limits = conjuncts(problem.restriction(*targets)) if children else ()
    limits = [part for part in conjuncts(problem.restriction(*children)) if part not in own_limits] if children else []
    joint = factor_joint(problem.given(*limits), chosen, symbols)
    both, ranges = joint.likelihood * joint.prior, solve_for_bounds(problem.ranges.assuming(*joint.validity))
    notation = (PlainNotation if is_prior else Notation)(Name("f" if is_prior else "h"), Name("g"), symbols, both.names)
    best, inside = _mode_of_density(both, ranges, notation, problem), ranges.assuming(both.support)

    def working() -> Iterator[Step | Derived[Any]]:
        if limits:
            yield step("inference.restricted", condition=all_of(limits), role=Role.RESTRICTED_PRIOR)
        posterior = None if limits or is_prior else _named_posterior(problem, targets)
        if posterior and isinstance(posterior.value, Normal):
            yield from (posterior, step("estimation.normal_mode", chain(notation.hatted(*symbols), best.value)))
            return
        if posterior:
            yield from (posterior, *from_kernel())
        else:
            yield from _product_steps(problem, joint, notation, ranges)
            yield from maximising_steps(both, best, notation, inside, short=has_short_data(problem))

    def from_kernel() -> Iterator[Step | Derived[Any]]:
        kernel = Likelihood(tuple(_powers_with(both, symbols)), both.supports)
        line = chain(applied(notation.function, *symbols), write_likelihood(kernel, notation))
        yield step("estimation.mode_of_kernel", line)
        yield from maximising_steps(kernel, best, notation, inside, short=has_short_data(problem))

    def from_law(law: Distribution) -> Iterable[Step | Derived[Any]]:
        if not isinstance(law, Family | Density) or isinstance(law, Normal) or limits or is_prior or symbols[1:]:
            return ()
        return () if tidy(law.density(symbols[0]) / both.kernel, inside).has(*symbols) else from_kernel()

    return Derived(best.value, working, lambda: [Shortcut(listed(targets), lambda: None, from_law)])


def _named_posterior(problem: Problem, targets: Targets) -> Derived[Distribution] | None:
    """The posterior of the only parameter, if it is in a named family."""
    (target, *others), observed = targets, variables_in(problem.condition)
    hidden = set(problem.variables(target)) - {*observed, *(sample.variable for sample in problem.samples)}
    # The posterior density of a capital has another letter than the kernel that is maximised.
    is_named = isinstance(target.law, Family | Improper) or (isinstance(target.law, Density) and target.name.islower())
    if others or hidden != {target} or target.law.discrete or not is_named:
        return None
    try:
        found = posterior_law(problem, DistributionOf(target))
    except (Unsolved, Undefined):
        return None
    return found if found and isinstance(found.value, Family) else None


def _product_steps(
    problem: Problem, joint: FactoredJoint, notation: Notation, ranges: Assumptions
) -> Iterator[Step | Derived[Any]]:
    """Bayes' rule, why the evidence can be dropped, and then the likelihood, the prior and their product."""
    symbols, data = notation.arguments, phrase("model.data")
    head, prior = applied(notation.function, *symbols), write_likelihood(joint.prior, notation)
    limits = conjuncts(all_of([joint.prior.support, joint.likelihood.support]))
    domain = write_bounds([*ranges.about(*symbols), *(c for c in limits if c.has(*symbols))], symbols, notation)
    if problem.condition is sp.true and not problem.samples:
        yield from joint.working
        yield step("estimation.mode", chain(head, prior), domain=write_domain(domain, symbols))
        return
    if not isinstance(prior, CaseList) and any(base is sp.E for base, _ in joint.prior.factors) and len(symbols) == 1:
        prior = notation.show(joint.prior.value)
    observed = [*variables_in(problem.condition), *(sample.variable for sample in problem.samples)]
    letter = "P" if are_discrete(observed) else "f"
    evidence, conditional = applied(letter, data), applied(letter, data, given=listed(symbols))
    prior_head, likelihood_head = applied(_PRIOR, *symbols), applied(likelihood_name(symbols), *symbols)
    bayes = relation(applied(_PRIOR, *symbols, given=data), "=", quotient(conditional * prior_head, evidence))
    yield step("estimation.bayes", bayes)
    simple, named = relation(head, "=", likelihood_head * prior_head), relation(likelihood_head, "=", conditional)
    yield step("estimation.evidence_drops", simple, evidence=evidence, unknowns=listed(symbols), likelihood=named)
    yield from likelihood_steps(problem, joint, notation, ranges.assuming(joint.prior.support))
    yield step("estimation.prior", chain(prior_head, prior))
    inside = problem.ranges.assuming(joint.prior.support)
    if outside := [c for c in joint.validity if c.has(*symbols) and not inside.holds(closure(c))]:
        yield step("estimation.restricted", condition=listed(write_bounds(outside, symbols, notation)))
    both = joint.likelihood * joint.prior
    whole = write_likelihood(both, notation, short=has_short_data(problem))
    kernel = write_likelihood(Likelihood(tuple(_powers_with(both, symbols)), both.supports), notation)
    line = chain(head, whole) if isinstance(whole, CaseList) or whole == kernel else relation(head, "propto", kernel)
    yield step("estimation.posterior_product", line, domain=write_domain(domain, symbols))


def _powers_with(likelihood: Likelihood, unknowns: Sequence[sp.Symbol]) -> Iterator[Power]:
    """The factors that hold an unknown, with no constant terms in their exponents of e."""
    for base, exponent in likelihood.factors:
        if sp.Tuple(base, exponent).has(*unknowns):
            yield base, exponent.as_independent(*unknowns, as_Add=True)[1] if base is sp.E else exponent
