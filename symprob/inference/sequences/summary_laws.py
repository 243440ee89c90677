"""The joint law of the aggregates of a block of like terms: sums in a family, counts, and normal samples."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import applied, listed, relation, show
from symprob.derivation.steps import Derived, chain, step
from symprob.errors import Unsolved
from symprob.exact.logic import all_of, compare, is_indicator, substituted
from symprob.families import (
    Bernoulli,
    Binomial,
    ChiSquared,
    Geometric,
    Hypergeometric,
    Multinomial,
    NegativeBinomial,
    Normal,
    Poisson,
)
from symprob.families.by_formula import ByFormula, Mass
from symprob.families.discrete import EquallyLikely
from symprob.families.distribution import Distribution, Family
from symprob.families.listed_laws import Switch, Table
from symprob.inference.rules.closure_steps import closure_step
from symprob.inference.rules.model_structure import distributed_as, ranges_with_supports
from symprob.inference.rules.reductions import fixed_steps
from symprob.inference.sequences.block_of_terms import BlockOfTerms, Values, has_weights, law_of_summand, with_one_step
from symprob.inference.sequences.lengths import require_at_least
from symprob.inference.sequences.order_statistics import order_statistic_variables
from symprob.inference.sequences.power_sums import by_products
from symprob.inference.sequences.spacings import least_and_total, lower_end
from symprob.model.law_questions import DistributionOf, ProbabilityOf, TableOf
from symprob.model.problem import Problem
from symprob.model.sequence_terms import (
    Aggregate,
    OrderStatistic,
    SequenceTerm,
    SumOfTerms,
    copies_of,
    outermost,
    sequences_in,
)
from symprob.model.variables import Variable, draw, has_finite_support, variables_in
from symprob.model.written_out import as_variables


def summary_variables(
    problem: Problem, parts: tuple[sp.Basic, ...], nodes: Sequence[Aggregate], uses: Sequence[sp.Expr]
) -> Derived[Values]:
    """Each aggregate as a function of new variables; `Unsolved` if their joint law is not known."""
    sequences = sequences_in(*nodes)
    first, _ = as_variables((SequenceTerm(sequence, 1) for sequence in sequences), typical=True)
    at_index = [{SequenceTerm(term.sequence, node.index): new for term, new in first.items()} for node in nodes]
    bodies = [substituted(node.body, at) for node, at in zip(nodes, at_index, strict=True)]
    block = BlockOfTerms(problem, parts, nodes, bodies, uses)
    found = None
    if not all(copies_of(sequence).replacement for sequence in sequences):
        found = _of_draws(block, sequences[0].law) if len(nodes) == len(sequences) == 1 else None
    elif all(isinstance(node, SumOfTerms) for node in nodes):
        methods = (_normal_mean, _counts, _sum_in_family, _normal_mean_and_squares)
        found = next(filter(None, (method(block) for method in methods)), None)
    elif all(isinstance(node, OrderStatistic) for node in nodes) and len(set(block.bodies)) == 1:
        found = order_statistic_variables(block)
    else:
        found = least_and_total(block)
    if found is None:
        raise Unsolved("sequences.no_law", quantity=listed(map(problem.show, nodes)))
    return found


def _law_of_total(law: Distribution, count: sp.Expr) -> tuple[Distribution, sp.Expr] | None:
    """The law of the sum of `count` copies, less a shift."""
    if isinstance(law, Geometric):
        return NegativeBinomial.of(count, law.p), count
    total = law.total_of_copies(count) if isinstance(law, Family) else None
    return (total, sp.S.Zero) if total else None


def _or_empty(block: BlockOfTerms, law: Distribution) -> Distribution:
    """The law, or that of 0 where a random length is 0."""
    if not variables_in(block.size):
        require_at_least(block.problem, block.size, 1)
    if isinstance(law, Binomial | Poisson) or ranges_with_supports(block.problem, block.size).holds(
        compare(block.size, ">=", 1)
    ):
        return law
    return Switch(compare(block.size, "==", 0), Table({0: 1}), law)


def _family_of(block: BlockOfTerms, summand: sp.Expr) -> Derived[Distribution] | None:
    """The law of a summand, by name even where the user declared it by a formula."""
    if isinstance(summand, Variable) and isinstance(summand.law, ByFormula) and not summand.parents:
        return block.about_terms.solve(DistributionOf(summand))
    return law_of_summand(block, summand)


def _sum_in_family(block: BlockOfTerms) -> Derived[Values] | None:
    """One sum whose summand, or minus it, has a family that is closed under addition."""
    if len(block.nodes) > 1 or has_weights(block):
        return None
    (node,), (body,) = block.nodes, block.bodies
    scale, start = _scale_of_square(body), lower_end(body)
    for factor in [1 / scale] if scale is not None else [sp.S.One, -sp.S.One]:
        single = Derived(ChiSquared.of(sp.S.One)) if scale is not None else _family_of(block, factor * body - start)
        if single is not None and (found := _law_of_total(single.value, block.size)):
            law, failures = found
            shift = failures + start * block.size
            is_aggregate = factor == 1 and shift == 0
            stems = "QWV" if scale is not None else "TSWV"
            (variable,) = block.new(_or_empty(block, law), stems, is_aggregate=is_aggregate)
            sides = block.definition(variable, factor * node - shift)
            given = replace(block.problem, supposed=(*block.problem.supposed, *map(show, variable.parents)))
            said = closure_step(given, sides, [single.value], law, block.size)
            if scale is not None or failures:
                said = step("rules.failures" if failures else "sequences.chi_squared", *said.lines)
            return Derived({node: (variable + shift) / factor}, fixed_steps(single, said))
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


def is_chi_squared(total: sp.Expr) -> bool:
    """Whether it is a sum of like multiples of (Xᵢ − μ)², for normal terms with the mean μ."""
    if not isinstance(total, SumOfTerms) or len(terms := list(set(outermost(total.body)))) != 1:
        return False
    if not isinstance(terms[0], SequenceTerm) or terms[0].index != total.index:
        return False
    first = SequenceTerm(terms[0].sequence, 1)
    summand = substituted(total.body, {terms[0]: as_variables([first])[0][first]})
    return not summand.has(total.index) and _scale_of_square(summand) is not None


def _mean_variable(block: BlockOfTerms, x: Any) -> Variable:
    """The mean of a block of normal terms, as a variable that is written with a bar: X̄, or X̄ₙ for the first n."""
    law, node = Normal.of(x.law.mu, x.law.sigma / sp.sqrt(block.size)), block.nodes[0]
    if node.low != 1:
        return block.new(law, "MUW", is_aggregate=False)[0]
    is_whole = node.high == copies_of(sequences_in(node)[0]).length
    return draw(law, [(x.stem + "\N{COMBINING MACRON}", None if is_whole else node.high)])[0]


def _normal_mean(block: BlockOfTerms) -> Derived[Values] | None:
    """The total of a normal sample, through its mean, if the question is put in terms of that."""
    node, x, size = block.nodes[0], _normal_variable(block.bodies), block.size
    is_named_mean = node.is_sample_total and not block.nodes[1:] and node / size in block.problem.names
    if x is None or not is_named_mean or variables_in(size):
        return None
    mean = _mean_variable(block, x)
    line = distributed_as(block.problem, mean.law, mean)
    return Derived({node: size * mean}, lambda: [step("rules.normal_mean", line, size=size)])


def _normal_mean_and_squares(block: BlockOfTerms) -> Derived[Values] | None:
    """Sums of quadratics in normal terms, through the mean and the squared deviations, which are independent."""
    x, size = _normal_variable(block.bodies), block.size
    if x is None or has_weights(block) or not all(b.is_polynomial(x) and sp.degree(b, x) <= 2 for b in block.bodies):
        return None
    require_at_least(block.problem, size, 2)
    sigma = x.law.sigma
    mean = _mean_variable(block, x)
    (squares,) = replace(block, parts=(*block.parts, mean)).new(ChiSquared.of(size - 1), "QVW", is_aggregate=False)
    values = {
        node: size * body.xreplace({x: mean}) + body.diff(x, 2) / 2 * sigma**2 * squares
        for node, body in zip(block.nodes, block.bodies, strict=True)
    }
    node = block.nodes[0]
    term = SequenceTerm(sequences_in(node)[0], node.index)
    added = SumOfTerms(term, *node.args[1:])
    deviations = replace(added.written, body=(show(term) - mean) ** 2)
    definition = () if added / size in block.problem.names and node.low == 1 else ("=", show(1 / size) * added.written)
    scaled = deviations if sigma == 1 else show(1 / sigma**2) * deviations
    of_mean = distributed_as(block.problem, mean.law, mean, *definition)
    of_squares = distributed_as(block.problem, squares.law, squares, "=", scaled)
    if any(by_products(substituted(use, values)).has(mean) for use in block.uses):
        return with_one_step(values, "sequences.normal_sample", of_mean, of_squares)
    rule = "sequences.normal_squares_about" if definition else "sequences.normal_squares"
    return Derived(values, lambda: [step(rule, of_squares, mean=relation(mean, *definition))])


def _counts(block: BlockOfTerms) -> Derived[Values] | None:
    """Sums of summands with finitely many values, through how often each value occurs."""
    variables = variables_in(*block.bodies)
    in_family = (
        len(block.nodes) == 1 and block.bodies[0] in variables and isinstance(variables[0].law, Bernoulli | Binomial)
    )
    finite = all(has_finite_support(v.law) for v in variables) or all(map(is_indicator, block.bodies))
    if in_family or not finite or has_weights(block):
        return None
    if any(variable.parents for variable in variables):
        if not (rows := _rows_given_parameters(block)):
            return None
        table: Derived[Any] = Derived(rows)
    elif len(block.nodes) == 1 and is_indicator(body := block.bodies[0]):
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
    counts: list[sp.Expr] = list(block.new(law, "KNW", is_aggregate=len(rows) == 2 and list(rows) == [(1,), (0,)]))
    shown = counts[0] if len(rows) == 2 else listed(counts, "()")
    counts += [block.size - counts[0]] if len(rows) == 2 else []
    values = {
        node: sp.Add(*(count * row[place] for count, row in zip(counts, rows, strict=True)))
        for place, node in enumerate(block.nodes)
    }
    lines = [relation(block.problem.show(node), "=", value) for node, value in values.items()]
    lines = [] if counts[0].stem == block.own_letter else lines
    key = "sequences.count_of_successes" if len(rows) == 2 else "sequences.counts"
    return with_one_step(values, key, distributed_as(block.problem, law, shown), *lines, before=[table])


def _rows_given_parameters(block: BlockOfTerms) -> dict[tuple[sp.Expr, ...], sp.Expr]:
    """The summands' joint table, if they are numbers at each listed value of one term; else an empty one."""
    term, *others = variables_in(*block.bodies)
    rows: dict[tuple[sp.Expr, ...], sp.Expr] = {}
    if not others and isinstance(term.law, Bernoulli | Table) and term.law.dimension == 1:
        for value, chance in reversed(term.law.outcomes() or []):
            row = tuple(substituted(body, {term: value}) for body in block.bodies)
            rows[row] = rows.get(row, sp.S.Zero) + chance
    return rows if all(part.is_Rational for row in rows for part in row) else {}


def _of_draws(block: BlockOfTerms, copies: Any) -> Derived[Values] | None:
    """A count among draws without replacement, or an order statistic of draws from consecutive integers."""
    (node,), (body,), population = block.nodes, block.bodies, copies.population
    if isinstance(node, SumOfTerms) and is_indicator(body) and not has_weights(block):
        chance = block.about_terms.solve(ProbabilityOf(body.condition))
        if not (successes := sp.cancel(chance.value * population)).is_integer:
            return None
        (variable,) = block.new(Hypergeometric.of(population, successes, block.size), "KNW")
        return with_one_step(
            {node: variable},
            "sequences.hypergeometric",
            distributed_as(block.problem, variable.law, *block.definition(variable, node)),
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
    return with_one_step({node: variable}, "sequences.ranked_draws", relation(variable, "=", node), line)
