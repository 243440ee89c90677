"""The joint law of the sums or the order statistics of a block of like terms."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Name, applied, listed, product, relation, show
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import Unsolved
from symprob.exact.logic import Choice, all_of, compare, substituted
from symprob.families import (
    Bernoulli,
    Binomial,
    Cauchy,
    ChiSquared,
    Exponential,
    Gamma,
    Geometric,
    Hypergeometric,
    Multinomial,
    NegativeBinomial,
    Normal,
    Poisson,
)
from symprob.families.by_formula import Density, Mass
from symprob.families.discrete import EquallyLikely
from symprob.families.distribution import Distribution, Family, as_point
from symprob.families.listed_laws import Switch, Table
from symprob.inference.rules.family_sums import unused_letter
from symprob.inference.rules.model_structure import distributed_as, ranges_with_supports
from symprob.inference.sequences.lengths import eventual_order, require_at_least
from symprob.inference.sequences.power_sums import sum_of_constants
from symprob.model.law_questions import CdfOf, DistributionOf, ProbabilityOf, TableOf
from symprob.model.problem import Problem
from symprob.model.sequence_terms import Aggregate, OrderStatistic, SequenceTerm, SumOfTerms, sequences_in
from symprob.model.variables import Variable, draw, has_finite_support, variables_in
from symprob.model.written_out import as_variables

Values = dict[sp.Basic, sp.Basic]


@dataclass(frozen=True)
class _Block:
    """Aggregates over the same indices, with each one's body at the first term, as an ordinary variable."""

    problem: Problem
    parts: tuple[sp.Basic, ...]
    nodes: Sequence[Any]
    bodies: Sequence[sp.Expr]

    @property
    def size(self) -> sp.Expr:
        return self.nodes[0].size

    @property
    def about_terms(self) -> Problem:
        return replace(self.problem.unconditioned, names={})

    def new(self, law: Distribution, stems: str) -> tuple[Variable, ...]:
        """Variables with this law, under a letter that the question does not use."""
        stem = unused_letter(self.problem, self.parts, stems)
        return draw(law, [(stem, place + 1 if law.dimension > 1 else None) for place in range(law.dimension)])


def summary_variables(problem: Problem, parts: tuple[sp.Basic, ...], nodes: Sequence[Aggregate]) -> Derived[Values]:
    """Each aggregate as a function of new variables; `Unsolved` if their joint law is not known."""
    sequences = sequences_in(*nodes)
    first, _ = as_variables(SequenceTerm(sequence, 1) for sequence in sequences)
    at_index = [{SequenceTerm(term.sequence, node.index): new for term, new in first.items()} for node in nodes]
    block = _Block(problem, parts, nodes, [substituted(n.body, at) for n, at in zip(nodes, at_index, strict=True)])
    found = None
    if not all(sequence.law.replacement for sequence in sequences):  # type: ignore[attr-defined]
        found = _of_draws(block, sequences[0].law) if len(nodes) == len(sequences) == 1 else None
    elif all(isinstance(node, SumOfTerms) for node in nodes):
        found = _normal_linear_form(block) or _counts(block) or _sum_in_family(block) or _normal_mean_and_squares(block)
    elif all(isinstance(node, OrderStatistic) for node in nodes) and len(set(block.bodies)) == 1:
        found = _order_statistics(block)
    if found is None:
        raise Unsolved("sequences.no_law", quantity=listed(map(problem.show, nodes)))
    return found


def _stated(
    block: _Block, values: Values, rule: str, *lines: Any, before: Sequence[Derived[Any]] = ()
) -> Derived[Values]:
    return Derived(values, lambda: [*before, step(rule, *lines)])


def _has_weights(block: _Block) -> bool:
    return any(node.index in body.free_symbols for node, body in zip(block.nodes, block.bodies, strict=True))


def _law_of_body(block: _Block, body: sp.Expr) -> Derived[Distribution] | None:
    """The law of one summand given the parameters."""
    if isinstance(body, Variable) and len(body.siblings) == 1:
        return Derived(body.law)
    return None if any(v.parents for v in variables_in(body)) else block.about_terms.solve(DistributionOf(body))


def _law_of_total(law: Distribution, count: sp.Expr) -> tuple[Distribution, sp.Expr] | None:
    """The law of the sum of `count` copies, less a shift."""
    zero = sp.S.Zero
    match law:
        case Normal():
            return Normal.of(count * law.mu, sp.sqrt(count) * law.sigma), zero
        case Cauchy():
            return Cauchy.of(count * law.location, count * law.scale), zero
        case Bernoulli() | Binomial():
            return Binomial.of(count * law.bounds()[1], law.p), zero
        case Poisson():
            return Poisson.of(count * law.rate), zero
        case Geometric():
            return NegativeBinomial.of(count, law.p), count
        case NegativeBinomial():
            return NegativeBinomial.of(count * law.r, law.p), zero
        case ChiSquared():
            return ChiSquared.of(count * law.k), zero
        case Exponential():
            return Gamma.of(count, law.rate), zero
        case Gamma():
            return Gamma.of(count * law.shape, law.rate), zero
    return None


def _or_empty(block: _Block, law: Distribution) -> Distribution:
    """The law, or that of 0 where a random length is 0."""
    if not variables_in(block.size):
        require_at_least(block.problem, block.size, 1)
    if isinstance(law, Binomial | Poisson) or ranges_with_supports(block.problem, block.size).holds(
        compare(block.size, ">=", 1)
    ):
        return law
    return Switch(compare(block.size, "==", 0), Table({0: 1}), law)


def _sum_in_family(block: _Block) -> Derived[Values] | None:
    """One sum whose summand, or minus it, has a family that is closed under addition."""
    if len(block.nodes) > 1 or _has_weights(block):
        return None
    (node,), (body,) = block.nodes, block.bodies
    scale = _scale_of_square(body)
    for factor in [1 / scale] if scale is not None else [sp.S.One, -sp.S.One]:
        single = Derived(ChiSquared.of(sp.S.One)) if scale is not None else _law_of_body(block, factor * body)
        if single is not None and (found := _law_of_total(single.value, block.size)):
            law, shift = found
            (variable,) = block.new(_or_empty(block, law), "QWV" if scale is not None else "TSWV")
            line = distributed_as(block.problem, law, variable, "=", block.problem.show(factor * node - shift))
            rule = "sequences.chi_squared" if scale is not None else "rules.failures" if shift else "rules.closure"
            return _stated(block, {node: (variable + shift) / factor}, rule, line, before=[single])
    return None


def _normal_variable(bodies: Sequence[sp.Expr]) -> Any:
    """The one variable in the bodies, if it is normal; else None."""
    variable, *others = variables_in(*bodies)
    return variable if not others and isinstance(variable.law, Normal) else None


def _scale_of_square(body: sp.Expr) -> sp.Expr | None:
    """The c for which a summand is c times the square of a standard normal variable."""
    if (x := _normal_variable([body])) is None or not body.is_polynomial(x):
        return None
    scale = sp.cancel(body / (x - x.law.mu) ** 2) * x.law.sigma**2
    return None if scale.has(x) else scale


def _normal_linear_form(block: _Block) -> Derived[Values] | None:
    """One weighted sum of normal terms."""
    x = _normal_variable(block.bodies)
    if x is None or len(block.nodes) > 1 or not _has_weights(block) or block.bodies[0].diff(x).has(x):
        return None
    (node,), (body,) = block.nodes, block.bodies
    moments = body.xreplace({x: x.law.mu}), sp.expand(body.diff(x) ** 2) * x.law.sigma**2
    mean, variance = (sum_of_constants(m, node.index, node.low, node.high, block.problem.ranges) for m in moments)
    if block.problem.ranges.sign(variance) != 1:
        return None
    (variable,) = block.new(Normal.of(mean, block.problem.ranges.refined(sp.sqrt(variance))), "TSWV")
    lines = chain(applied("E", node), mean), chain(applied("Var", node), variance)
    return _stated(
        block,
        {node: variable},
        "rules.closure",
        *lines,
        distributed_as(block.problem, variable.law, variable, "=", node),
    )


def _normal_mean_and_squares(block: _Block) -> Derived[Values] | None:
    """Sums of quadratics in normal terms, through the mean and the squared deviations, which are independent."""
    x, size = _normal_variable(block.bodies), block.size
    if x is None or _has_weights(block) or not all(b.is_polynomial(x) and sp.degree(b, x) <= 2 for b in block.bodies):
        return None
    require_at_least(block.problem, size, 2)
    mu, sigma = x.law.parameters
    (mean,) = block.new(Normal.of(mu, sigma / sp.sqrt(size)), "MUW")
    (squares,) = replace(block, parts=(*block.parts, mean)).new(ChiSquared.of(size - 1), "QVW")
    values = {
        node: size * body.xreplace({x: mean}) + body.diff(x, 2) / 2 * sigma**2 * squares
        for node, body in zip(block.nodes, block.bodies, strict=True)
    }
    node = block.nodes[0]
    term = SequenceTerm(sequences_in(node)[0], node.index)
    average = Name(x.stem, accent="bar")
    deviations = replace(SumOfTerms(term, *node.args[1:]).written, body=(show(term) - average) ** 2)
    lines = (
        distributed_as(block.problem, mean.law, mean, "=", average),
        distributed_as(block.problem, squares.law, squares, "=", show(1 / sigma**2) * deviations),
    )
    return _stated(block, values, "sequences.normal_sample", *lines)


def _counts(block: _Block) -> Derived[Values] | None:
    """Sums of summands with finitely many values, through how often each value occurs."""
    variables = variables_in(*block.bodies)
    in_family = (
        len(block.nodes) == 1 and block.bodies[0] in variables and isinstance(variables[0].law, Bernoulli | Binomial)
    )
    finite = all(has_finite_support(v.law) for v in variables) or all(map(_is_indicator, block.bodies))
    if in_family or not finite or _has_weights(block) or any(variable.parents for variable in variables):
        return None
    if len(block.nodes) == 1 and _is_indicator(body := block.bodies[0]):
        table = block.about_terms.solve(ProbabilityOf(body.condition))
        rows = {(sp.S.One,): table.value, (sp.S.Zero,): 1 - table.value}
    else:
        table = block.about_terms.solve(TableOf(*block.bodies))
        rows = dict(reversed(table.value.items()))
    chances = list(rows.values())
    if len(rows) == 1:
        return Derived(
            {node: block.size * value for node, value in zip(block.nodes, *rows, strict=True)}, lambda: [table]
        )
    law = Binomial.of(block.size, chances[0]) if len(rows) == 2 else Multinomial(block.size, chances)
    counts: list[sp.Expr] = list(block.new(law, "KNW"))
    shown = counts[0] if len(rows) == 2 else listed(counts, "()")
    counts += [block.size - counts[0]] if len(rows) == 2 else []
    values = {
        node: sp.Add(*(count * row[place] for count, row in zip(counts, rows, strict=True)))
        for place, node in enumerate(block.nodes)
    }
    lines = [relation(block.problem.show(node), "=", value) for node, value in values.items()]
    return _stated(block, values, "sequences.counts", distributed_as(block.problem, law, shown), *lines, before=[table])


def _is_indicator(body: sp.Expr) -> bool:
    return isinstance(body, Choice) and body.args[1:] == (1, 0)


def _of_draws(block: _Block, copies: Any) -> Derived[Values] | None:
    """A count among draws without replacement, or an order statistic of draws from consecutive integers."""
    (node,), (body,), population = block.nodes, block.bodies, copies.population
    if isinstance(node, SumOfTerms) and _is_indicator(body) and not _has_weights(block):
        chance = block.about_terms.solve(ProbabilityOf(body.condition))
        if not (successes := sp.cancel(chance.value * population)).is_integer:
            return None
        (variable,) = block.new(Hypergeometric.of(population, successes, block.size), "KNW")
        return _stated(
            block,
            {node: variable},
            "sequences.hypergeometric",
            distributed_as(block.problem, variable.law, variable, "=", node),
        )
    if not (isinstance(node, OrderStatistic) and isinstance(body, Variable) and isinstance(copies.law, EquallyLikely)):
        return None
    m, (low, high) = sp.Dummy("m", integer=True), copies.law.bounds()
    above = block.size - node.rank
    mass = sp.binomial(m - low, node.rank - 1) * sp.binomial(high - m, above) / sp.binomial(population, block.size)
    (variable,) = block.new(
        Mass(m, mass, all_of([compare(low + node.rank - 1, "<=", m), compare(m, "<=", high - above)])), "MWV"
    )
    line = chain(applied("P", relation(variable, "=", m)), mass)
    return _stated(block, {node: variable}, "sequences.ranked_draws", relation(variable, "=", node), line)


def _order_statistics(block: _Block) -> Derived[Values] | None:
    """Order statistics of terms with a density, or one extreme of terms with integer values."""
    body, size, problem = block.bodies[0], block.size, block.problem
    if _has_weights(block) or not ranges_with_supports(problem, size).holds(compare(size, ">=", 1)):
        return None
    discrete = bool(body.is_integer)
    x = sp.Dummy("k", integer=True) if discrete else sp.Dummy("x", real=True)
    if (single := _law_of_body(block, body)) is None:
        return None
    law = single.value
    if not isinstance(law, Family | Density | Mass) or law.discrete != discrete:
        return _extreme_of_table(block, single) if isinstance(law, Table) else None
    support = law.support(x)
    inside = block.about_terms.assuming(support)
    function = (
        Derived(law.cdf(x)) if isinstance(law, Family) and law.cdf(x) is not None else inside.solve(CdfOf(body, at=[x]))
    )
    below, height = inside.ranges.refined(function.value), law.density(x)
    each = step("continuous.each_term", chain(applied("f", x), height), chain(applied("F", x), below), law=law)
    if discrete:
        return _discrete_extreme(block, x, below, height, support)
    ranks = eventual_order(problem, {node.rank for node in block.nodes})
    for low, high in pairwise(ranks):
        require_at_least(problem, high - low, 1)
    points = [sp.Dummy(name, real=True) for name in ("x" if len(ranks) == 1 else "uvwz"[: len(ranks)])]
    gaps = [high - low - 1 for low, high in pairwise([0, *ranks, size + 1])]
    count = sp.combsimp(sp.factorial(size) / sp.Mul(*map(sp.factorial, gaps)))
    levels = [sp.S.Zero, *(substituted(below, {x: point}) for point in points), sp.S.One]
    spans = (sp.factor(high - low) ** gap for (low, high), gap in zip(pairwise(levels), gaps, strict=True))
    formula = count * sp.Mul(*spans, *(substituted(height, {x: point}) for point in points))
    order = [compare(low, "<", high) for low, high in pairwise(points)]
    region = all_of([*order, *(substituted(support, {x: point}) for point in points)])
    variables = block.new(Density(as_point(points), formula, region), "MYWV")
    values = {node: variables[ranks.index(node.rank)] for node in block.nodes}

    def working() -> Iterator[Step | Derived[Any]]:
        heights = [show(0), *(applied("F", point) for point in points), show(1)]
        powers = [
            (high - low if place else high) ** gap
            for place, ((low, high), gap) in enumerate(zip(pairwise(heights), gaps, strict=True))
            if gap
        ]
        general = product([count, *powers, *(applied("f", point) for point in points)])
        names: list[Formula] = [relation(variable, "=", problem.show(node)) for node, variable in values.items()]
        line = chain(applied(Name("f", listed(variables)), *points), general, formula)
        yield from (
            single,
            function,
            each,
            step("sequences.order_statistics", line, names=listed(names), region=region),
        )

    return Derived(values, working)


def _discrete_extreme(
    block: _Block, k: sp.Symbol, below: sp.Expr, mass: sp.Expr, support: sp.Basic
) -> Derived[Values] | None:
    node = block.nodes[0]
    if len(block.nodes) > 1 or not (node.is_least or node.is_greatest):
        return None
    before = sp.factor(below - mass)
    reached, passed = (below, before) if node.is_greatest else (sp.factor(1 - before), sp.factor(1 - below))
    (variable,) = block.new(Mass(k, reached**block.size - passed**block.size, support), "MWV")
    line = chain(applied("P", relation(variable, "=", k)), show(reached) ** block.size - show(passed) ** block.size)
    rule = "sequences.discrete_maximum" if node.is_greatest else "sequences.discrete_minimum"
    return _stated(block, {node: variable}, rule, relation(variable, "=", block.problem.show(node)), line)


def _extreme_of_table(block: _Block, single: Derived[Any]) -> Derived[Values] | None:
    node, rows = block.nodes[0], single.value.outcomes()
    if (
        len(block.nodes) > 1
        or not (node.is_least or node.is_greatest)
        or not all(value.is_Rational for value, _ in rows)
    ):
        return None
    rows = sorted(rows, key=lambda row: row[0], reverse=bool(node.is_least))
    levels = [
        sp.Add(*(chance for _, chance in rows[:count])) ** block.size if count else 0 for count in range(len(rows) + 1)
    ]
    law = Table({value: high - low for (value, _), (low, high) in zip(rows, pairwise(levels), strict=True)})
    (variable,) = block.new(law, "MWV")
    rule = "sequences.discrete_maximum" if node.is_greatest else "sequences.discrete_minimum"
    return _stated(
        block, {node: variable}, rule, distributed_as(block.problem, law, variable, "=", node), before=[single]
    )
