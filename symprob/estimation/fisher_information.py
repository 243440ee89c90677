"""The Fisher information: minus the mean second derivative of the log density, or the variance of the score."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations_with_replacement
from typing import Any

import sympy as sp

from symprob.derivation.formula import (
    Applied,
    Formula,
    Name,
    Operator,
    Value,
    abridged,
    applied,
    function,
    listed,
    quotient,
    relation,
    show,
    total,
)
from symprob.derivation.steps import Chain, Derived, Step, chain, step
from symprob.errors import Invalid, Undefined, Unsolved
from symprob.estimation.maxima.objective import Notation
from symprob.estimation.maxima.segments import conditions_to_be_real
from symprob.estimation.parameters import EstimationProblem, estimation_problem
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import absolute
from symprob.exact.derivative import derivative
from symprob.exact.factors import factored_fraction
from symprob.exact.logarithms import log_terms, nonnegative_powers
from symprob.exact.logic import Choice, as_choices, conjuncts, strictly
from symprob.exact.tidy import tidy
from symprob.families.bounded import Beta
from symprob.families.copies import Copies
from symprob.families.listed_laws import Table
from symprob.families.recognition import recognise_family
from symprob.families.whole_line import Cauchy, Laplace, Logistic
from symprob.inference.rules.linear_combinations import weighted_terms
from symprob.inference.solver import without_evidence
from symprob.model.data.row_law import columns_of
from symprob.model.estimators.random_samples import random_samples, require_independent_draws
from symprob.model.law_questions import DistributionOf
from symprob.model.likelihood.factors import density_on_support, move_zeros_to_support
from symprob.model.moment_questions import MeanOf
from symprob.model.observed_values import observed_values
from symprob.model.problem import Problem
from symprob.model.variables import Variable, ancestry, draw, variables_in
from symprob.thresholds.estimation import MOST_INFORMATIONS_SHOWN

Entries = dict[tuple[sp.Symbol, sp.Symbol], sp.Expr]


def _one_observation(problem: Problem, targets: Sequence[sp.Basic], declared: Sequence[Variable]) -> list[sp.Expr]:
    """A copy of each quantity that was sampled or given a value or, with no data, of each variable declared."""
    symbols = set().union(*(target.free_symbols for target in targets))
    values, events = observed_values(problem.condition)
    seen = [*(v for sample in problem.samples for v in columns_of(sample.variable)), *values]
    for event in (event for event in events if event.is_Relational and variables_in(event)):
        quantity, *others = [side for side in event.args if variables_in(side)]
        # A variable that was censored counts whole, as it does in a sample.
        if not others and (isinstance(event, sp.Eq) or isinstance(quantity, Variable)):
            seen.append(quantity)
    for quantities in (seen, [sibling for variable in declared for sibling in variable.siblings]):
        sources = {q: {v.siblings[0] for v in ancestry(variables_in(q))} for q in quantities if q not in symbols}
        informative = [draws for draws in sources.values() if any(symbols & v.law.free_symbols for v in draws)]
        if linked := set().union(*informative):
            return [quantity for quantity, draws in sources.items() if draws & linked]
    raise Invalid("estimation.no_observation", parameters=listed(targets)).in_worksheets("worksheet.no_observation")


def fisher_information(
    problem: Problem, targets: Sequence[sp.Basic], declared: Sequence[Variable]
) -> Derived[sp.Basic]:
    """The information about the targets in one observation; a matrix if there are several."""
    symbols = [_parameter_in(target) for target in targets]
    if len(set(symbols)) < len(set(targets)):
        raise Invalid("model.not_a_symbol", value=next(target for target in targets if not target.is_Symbol))
    fit, information = _information_inside_range(problem, symbols, declared)
    if symbols != [*targets]:
        functions = [t.xreplace({old: new}) for t, old, new in zip(targets, symbols, fit.targets, strict=True)]
        information = _about_functions(information, functions, fit)
    return Derived(fit.in_plain_symbols(information.value), lambda: [information])


def _parameter_in(target: sp.Basic) -> sp.Basic:
    """The one symbol of which a target such as σ² is a function, or else the target."""
    return next(iter(target.free_symbols)) if len(target.free_symbols) == 1 and not variables_in(target) else target


def _about_functions(
    information: Derived[sp.Basic], functions: Sequence[sp.Expr], fit: EstimationProblem
) -> Derived[sp.Basic]:
    """By the chain rule, the information about a monotone g(θ) is that about θ over g′(θ)²."""
    slopes = [derivative(g, x) for g, x in zip(functions, fit.targets, strict=True)]
    for g, slope in zip(functions, slopes, strict=True):
        if fit.ranges.sign(slope) not in (1, -1) or not all(map(fit.ranges.holds, conditions_to_be_real(g))):
            raise Unsolved("estimation.not_monotone", target=g)
    scale = sp.ImmutableMatrix(sp.diag(*(1 / slope for slope in slopes)))
    old = information.value if functions[1:] else sp.ImmutableMatrix([information.value])
    matrix = (scale * old * scale).applyfunc(lambda entry: tidy(entry, fit.ranges))
    value = matrix if functions[1:] else matrix[0]

    def last() -> Step:
        name = _last_head(information)
        assert isinstance(name, Applied)
        head = applied(name.name, *functions)
        pairs = (pair for pair in zip(functions, fit.targets, slopes, strict=True) if pair[0] != pair[1])
        rates = listed(relation(Operator("derivative", show(g), show(x)), "=", slope) for g, x, slope in pairs)
        if functions[1:]:
            return step("estimation.chain_rule_matrix", chain(head, value), derivatives=rates)
        squared = show(slopes[0]) ** 2
        line = chain(head, quotient(name, squared), quotient(information.value, squared), value)
        return step("estimation.chain_rule", line, derivatives=rates)

    return information.then(value, last)


def _last_head(information: Derived[sp.Basic]) -> Formula:
    """What its working has called the information."""
    return next(line.head for said in information.steps[::-1] for line in said.lines if isinstance(line, Chain))


def _information_inside_range(
    problem: Problem, targets: Sequence[sp.Basic], declared: Sequence[Variable]
) -> tuple[EstimationProblem, Derived[sp.Basic]]:
    """The problem with its priors dropped and its targets kept off the ends of their ranges, and the information."""
    for target in targets:
        if not target.is_Symbol:
            raise Invalid("model.not_a_symbol", value=target)
    observed = _one_observation(problem, targets, declared)
    # A sequence of any length counts as that many copies of one term.
    sequences = random_samples(v for v in observed if isinstance(v, Variable) and isinstance(v.law, Copies))
    require_independent_draws((each.typical for each in sequences), (each.size for each in sequences))
    terms = {old: new for s in sequences for old, new in zip(s.members[0].siblings, s.typical.siblings, strict=True)}
    observed, lengths = [terms.get(q, q) for q in observed], {each.typical.stem: each.size for each in sequences}
    fit = estimation_problem(without_evidence(problem.ranges), targets, observed)
    symbols, ranges = fit.targets, fit.ranges
    if ties := [tie for tie in fit.constraints if tie.has(*symbols) and len(tie.free_symbols) > 1]:
        raise Unsolved("estimation.tied", equation=ties[0])
    # Each symbol is taken inside its range, where the derivatives exist.
    ranges = Assumptions(tuple(strictly(c) if c.has(*symbols) else c for c in ranges.conditions))
    seen = _observed_draws(fit.observed, ranges)
    draws = [variable for variable in seen.value if variable.law.free_symbols.intersection(symbols)] or seen.value
    by_law = {variable.law: variable for variable in draws[::-1]}
    parts = {law: information_in_draw(variable, symbols, ranges) for law, variable in by_law.items()}
    shares = [parts[variable.law] for variable in draws]
    copies = [(lengths.get(variable.stem, 1), share.value) for variable, share in zip(draws, shares, strict=True)]
    entries = {pair: tidy(sp.Add(*(n * share[pair] for n, share in copies)), ranges) for pair in shares[0].value}
    matrix = information_matrix(entries, symbols)
    value = matrix if len(symbols) > 1 else matrix[0]

    def working() -> Iterator[Step | Derived[Any]]:
        yield from (*fit.preamble(), seen, *shares[:MOST_INFORMATIONS_SHOWN])
        head = applied("I", *symbols)
        if sequences:
            terms = [] if symbols[1:] else [total(abridged(show(n) * next(iter(each.values())) for n, each in copies))]
            yield step("estimators.whole_information", chain(applied(Name("I", Name("n")), *symbols), *terms, value))
        elif len(shares) > 1:
            terms = [total(abridged(next(iter(share.value.values())) for share in shares))] if len(symbols) == 1 else []
            is_whole = len(set(shares[:MOST_INFORMATIONS_SHOWN])) == len(shares)
            rule = "estimation.information_adds" if is_whole else "estimation.information_likewise"
            yield step(rule, chain(head, *terms, value), parameters=listed(symbols))
        elif len(symbols) > 1:
            yield step("estimation.information_matrix", chain(head, value))

    return replace(fit, problem=replace(fit.problem, ranges=ranges)), Derived(value, working)


def jeffreys_prior(problem: Problem, targets: Sequence[sp.Basic], declared: Sequence[Variable]) -> Derived[sp.Basic]:
    """The square root of the information, or of its determinant."""
    fit, information = _information_inside_range(problem, targets, declared)
    determinant = factored_fraction(information.value.det() if targets[1:] else information.value)
    value = tidy(
        sp.Mul(*(base ** (power / 2) for base, power in nonnegative_powers(determinant, fit.ranges))), fit.ranges
    )

    def working() -> Iterator[Step | Derived[Any]]:
        yield information
        name = _last_head(information)
        root = chain(
            function("sqrt", applied("det", name) if targets[1:] else name), function("sqrt", determinant), value
        )
        yield step("data.jeffreys_of_several" if targets[1:] else "data.jeffreys", root)
        x = targets[0]
        if x.is_Symbol and not targets[1:] and fit.ranges.interval(x).closure == sp.Interval(0, 1):
            law = recognise_family(value, x, sp.S.Zero, sp.S.One, fit.ranges.without(x), Beta)
            yield from [step("bayes.named", relation(x, "~", law), law=law)] if law else []

    return Derived(fit.in_plain_symbols(value), working)


def _observed_draws(observed: Sequence[sp.Expr], ranges: Assumptions) -> Derived[Sequence[Variable]]:
    """The draws that make up the observation; one with a law of its own, if it depends on what is not observed."""
    if set(observed) == {sibling for v in ancestry(variables_in(*observed)) for sibling in v.siblings}:
        return Derived([variable for variable in observed if variable.position == 0])
    found = without_evidence(ranges).solve(DistributionOf(*observed))
    names = [(q.stem, q.index) if isinstance(q, Variable) else ("T", k or None) for k, q in enumerate(observed)]
    return Derived(draw(found.value, names)[:1], lambda: [found])


def information_matrix(entries: Entries, symbols: Sequence[sp.Symbol]) -> sp.ImmutableMatrix:
    """The symmetric matrix that has these entries on and above its diagonal."""
    return sp.ImmutableMatrix([[entries.get((a, b), entries.get((b, a))) for b in symbols] for a in symbols])


def _entry_name(pair: tuple[sp.Symbol, sp.Symbol], symbols: Sequence[sp.Symbol], index: Name | None = None) -> Formula:
    return applied(Name("I", index), pair[0]) if len(symbols) == 1 else Name("I", listed(pair))


def information_in_draw(
    variable: Variable, symbols: Sequence[sp.Symbol], ranges: Assumptions, index: Name | None = None
) -> Derived[Entries]:
    """The information in one draw, whose name has an `index` if other draws have different ones."""
    law, pairs = variable.law, list(combinations_with_replacement(symbols, 2))
    if isinstance(law, Table) and not variable.parents and not law.values.has(*symbols):
        return _information_in_table(law, symbols, ranges)
    density, support = density_on_support(law, variable.point, ranges)
    if density.has(sp.Min, sp.Max):
        density, support = move_zeros_to_support(as_choices(density, variable), support, closed=not law.discrete)
    if any(part.has(*symbols) for part in conjuncts(support)) or any(symbol.is_integer for symbol in symbols):
        raise Undefined("estimation.moving_support", parameters=listed(symbols))
    inside = ranges.assuming(support)
    log = sp.Add(*log_terms(nonnegative_powers(density, inside)))
    if any(choice.condition.has(*symbols) for choice in log.atoms(Choice)):
        raise Unsolved("estimation.moving_pieces")
    scores = {x: derivative(log, x) for x in symbols}
    smooth = not any(node.has(*symbols) for node in log.atoms(sp.Abs))
    if smooth:
        bodies = {(a, b): -derivative(scores[a], b) for a, b in pairs}
    else:
        squares = {node**2: sp.S.One for score in scores.values() for node in score.atoms(sp.sign)}
        bodies = {(a, b): sp.expand(scores[a] * scores[b]).xreplace(squares) for a, b in pairs}
    means = {pair: _mean_using_scores(body, scores.values(), without_evidence(ranges)) for pair, body in bodies.items()}

    def working() -> Iterator[Step | Derived[Any]]:
        logarithm = function("log", applied("f", variable.point))
        rule = "estimation.log_mass" if law.discrete else "estimation.log_density"
        yield step(rule, chain(logarithm, function("log", density), _written_logarithm(log, variable)))
        slopes = {x: Operator("partial", logarithm, show(x)) for x in symbols}
        yield step("estimation.score", *(chain(slopes[x], _term_by_term(scores[x])) for x in symbols))
        if smooth:
            seconds = (
                chain(Operator("partial", slopes[a], show(b)), _term_by_term(-body)) for (a, b), body in bodies.items()
            )
            yield step("estimation.second_derivative", *seconds)
        lines = []
        for (a, b), body in bodies.items():
            yield means[a, b]
            curvature = -applied("E", Operator("partial", slopes[a], show(b)))
            general = curvature if smooth else applied("E", slopes[a] * slopes[b])
            particular = [applied("E", _term_by_term(body))] if variables_in(body) else []
            particular += _at_means(body, ranges)
            lines.append(chain(_entry_name((a, b), symbols, index), general, *particular, means[a, b].value))
        yield step("estimation.curvature" if smooth else "estimation.score_variance", *lines)

    return Derived({pair: mean.value for pair, mean in means.items()}, working)


def _written_logarithm(log: sp.Expr, variable: Variable) -> Formula:
    """The terms of a log density, with several constants as one logarithm."""
    constants, terms = sp.sift(sp.Add.make_args(log), lambda term: not term.free_symbols, binary=True)
    joined = [-function("log", sp.exp(-sp.Add(*constants)))] if constants[1:] else constants
    ordered = sorted(terms, key=lambda term: (term.has(variable), sp.default_sort_key(term)))
    return Notation(Name("f"), Name("ell"), tuple(log.free_symbols)).sum([*joined, *ordered])


def _term_by_term(slope: sp.Expr) -> sp.Expr:
    """The derivative with the common factors of each of its terms cancelled."""
    return sp.Add(*(sp.factor_terms(term) for term in sp.Add.make_args(slope)))


def _is_moment(statistic: sp.Expr) -> bool:
    """Whether it is a polynomial in the observation and its modulus, whose mean books find directly."""
    variables = variables_in(statistic)
    return bool(statistic.xreplace({absolute(x): x for x in variables}).is_polynomial(*variables))


def _at_means(body: sp.Expr, ranges: Assumptions) -> list[Formula]:
    """A linear function of one polynomial in the observation, with that one's mean in its place."""
    statistics = [statistic for statistic in weighted_terms(body) if statistic != 1]
    if len(statistics) != 1 or not _is_moment(statistics[0]):
        return []
    letter = sp.Dummy("m", real=True)
    if variables_in(formula := _term_by_term(body).xreplace({statistics[0]: letter})):
        return []
    return [Value(formula, {letter: show(without_evidence(ranges).solve(MeanOf(statistics[0])).value)})]


def _information_in_table(law: Table, symbols: Sequence[sp.Symbol], ranges: Assumptions) -> Derived[Entries]:
    """The sum, over a table's probabilities p, of the product of two derivatives of p divided by p."""
    chances = [chance for chance in law.weights if chance.has(*symbols)]
    pairs = list(combinations_with_replacement(symbols, 2))
    entries = {(a, b): tidy(sp.Add(*(p.diff(a) * p.diff(b) / p for p in chances)), ranges) for a, b in pairs}

    def term(p: sp.Expr, a: sp.Symbol, b: sp.Symbol) -> Formula:
        return (show(p.diff(a)) ** 2 if a == b else show(p.diff(a)) * show(p.diff(b))) / show(p)

    def line(pair: tuple[sp.Symbol, sp.Symbol]) -> Chain:
        return chain(_entry_name(pair, symbols), total(abridged(term(p, *pair) for p in chances)), entries[pair])

    return Derived(entries, lambda: [step("estimation.table_information", *map(line, pairs))])


def _mean_using_scores(body: sp.Expr, scores: Iterable[sp.Expr], problem: Problem) -> Derived[sp.Expr]:
    """The mean of a second derivative. A score has mean zero, which gives the mean of its statistic if it has one."""
    known: dict[sp.Expr, Derived[sp.Expr]] = {sp.S.One: Derived(sp.S.One)}
    for parts in map(weighted_terms, scores):
        statistics = [statistic for statistic in parts if statistic != 1]
        if len(statistics) == 1 and not _is_moment(statistics[0]):
            known[statistics[0]] = _mean_from_score(statistics[0], parts)
    parts = weighted_terms(body)
    if not all(s in known or _is_moment(s) for s in parts):
        return _standardised_mean(body, problem)
    means = {statistic: known.get(statistic) or problem.solve(MeanOf(statistic)) for statistic in parts}
    value = tidy(sp.Add(*(weight * means[statistic].value for statistic, weight in parts.items())), problem.ranges)
    return Derived(value, means.values)


def _mean_from_score(statistic: sp.Expr, parts: dict[sp.Expr, sp.Expr]) -> Derived[sp.Expr]:
    mean = factored_fraction(-parts.get(sp.S.One, sp.S.Zero) / parts[statistic])
    return Derived(mean, lambda: [step("estimation.score_mean", chain(applied("E", statistic), mean))])


def _standardised_mean(body: sp.Expr, problem: Problem) -> Derived[sp.Expr]:
    """A mean by integration, through the standard member if the law has a location and a scale."""
    variable, *others = variables_in(body)
    law, change = variable.law, []
    if not others and isinstance(law, Cauchy | Laplace | Logistic):
        (z,) = draw(type(law).of(0, 1), [("Z", None)])
        body = body.xreplace({variable: law.location + law.scale * z})
        standard = relation(z, "=", (show(variable) - law.location) / law.scale, "~", z.law.written)
        change = [step("estimation.standardised", standard)]
    scale, rest = factored_fraction(body).as_independent(*variables_in(body), as_Add=False)
    mean = problem.solve(MeanOf(rest))
    return Derived(tidy(scale * mean.value, problem.ranges), lambda: [*change, mean])
