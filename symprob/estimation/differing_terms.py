"""The MLE and the Fisher information for independent terms whose laws differ, as in a regression."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import (
    Formula,
    Name,
    Operator,
    applied,
    function,
    listed,
    product,
    relation,
    show,
    sum_over_sample,
    total,
)
from symprob.derivation.steps import Derived, Role, Step, chain, step
from symprob.errors import Invalid, Unsolved
from symprob.estimation.cramer_rao import bound_from_information
from symprob.estimation.fisher_information import information_in_draw, information_matrix
from symprob.estimation.likelihood_steps import maximising_steps, write_likelihood
from symprob.estimation.maxima.objective import Notation
from symprob.estimation.maximum_likelihood import maximising_estimate
from symprob.exact.assumptions import Assumptions
from symprob.exact.cases import declared_signs
from symprob.exact.logarithms import Power
from symprob.exact.logic import INEQUALITIES, compare, conjuncts, strictly
from symprob.families.differing_terms import DifferingTerms
from symprob.families.whole_line import Normal
from symprob.inference.sequences.power_sums import sum_of_constants
from symprob.model.likelihood.factors import density_on_support
from symprob.model.likelihood.opening_lines import likelihood_name
from symprob.model.likelihood.product import likelihood_by_statistics
from symprob.model.likelihood.sample_statistics import Statistic, statistics_steps
from symprob.model.likelihood.sample_sums import SampleSums
from symprob.model.problem import Claim, Problem
from symprob.model.sequence_terms import SequenceTerm, SumOfTerms
from symprob.model.sequences.known_sequences import KnownLetters
from symprob.model.variables import Variable, draw

_INDEX = sp.Dummy("i", integer=True, positive=True)


@dataclass
class _TermSums(SampleSums):
    """Sums over the index. The `xs` are the response, the index, and the known terms, which `letters` stand for."""

    letters: KnownLetters
    parameters: frozenset[sp.Symbol]
    found: dict[sp.Expr, Statistic] = field(default_factory=dict)
    facts: list[sp.Basic] = field(default_factory=list)
    supposed: list[sp.Basic] = field(default_factory=list)
    """That the known constants are not degenerate, and the responses do not fit exactly."""

    def is_statistic(self, function: sp.Expr) -> bool:
        return self.parameters.isdisjoint(function.free_symbols)

    def _sum(self, function: sp.Expr) -> sp.Expr:
        return SumOfTerms(self.letters.restored(function), _INDEX, 1, self.size)

    def _symbol(self, stated: sp.Expr, name: Name | None = None) -> sp.Symbol:
        statistic = Statistic(sp.Dummy("S", real=True), stated, name or show(stated), (), name and show(stated))
        return self.found.setdefault(stated, statistic).symbol

    def total(self, function: sp.Expr) -> sp.Expr:
        if not self.is_statistic(function):
            raise Unsolved("differing.no_statistics")
        constant, varying = self._constant_and_varying(function)
        if varying.free_symbols <= {_INDEX} and varying.is_polynomial(_INDEX):
            return constant * sum_of_constants(varying, _INDEX, sp.S.One, self.size, self.ranges)
        symbol, signs = self._symbol(self._sum(varying)), self.ranges.signs(varying)
        self.facts += [compare(side * symbol, ">=" if 0 in signs else ">", 0) for side in (1, -1) if -side not in signs]
        return constant * symbol

    def centred_products(self, first: sp.Expr, second: sp.Expr) -> sp.Expr:
        if sp.Tuple(first, second).free_symbols <= {_INDEX}:
            return sp.factor(self.total(first * second) - self.total(first) * self.total(second) / self.size)
        first, second = sorted((first, second), key=lambda f: (f.has(self.xs[0]), sp.default_sort_key(f)))
        means = [self._sum(f) / self.size for f in (first, second)]
        deviations = (self.letters.restored(f) - mean for f, mean in zip((first, second), means, strict=True))
        terms = [self.letters.restored(f) for f in (first, second)]
        stems = [term.sequence.stem for term in terms if isinstance(term, SequenceTerm)]
        name = Name("S", Name("".join(stems)) if len(stems) == 2 else listed(terms))
        return self._symbol(SumOfTerms(sp.Mul(*deviations), _INDEX, 1, self.size), name)

    def _summed_term(self, term: sp.Expr) -> sp.Expr:
        """A square of a linear form is summed by the matrix of its functions' products, about their means if it can."""
        outside, inside = self._constant_and_varying(term)
        square = next((f for f in sp.Mul.make_args(inside) if f.is_Pow and f.exp == 2 and f.base.is_Add), None)
        if square is None or self.is_statistic(inside) or not self.is_statistic(weight := inside / square):
            return super()._summed_term(term)
        coefficients: dict[sp.Expr, sp.Expr] = {}
        for part in sp.Add.make_args(sp.expand_mul(square.base)):
            scale, function = self._constant_and_varying(part)
            coefficients[function] = coefficients.get(function, 0) + scale
        if not all(map(self.is_statistic, coefficients)) or self.ranges.sign(weight) != 1:
            return super()._summed_term(term)
        is_centred = weight == 1 and sp.S.One in coefficients
        functions = sorted((f for f in coefficients if f != 1 or not is_centred), key=lambda f: f.has(self.xs[0]))
        products = self.centred_products if is_centred else lambda f, g: self.total(weight * f * g)
        matrix = sp.Matrix([[products(f, g) for g in functions] for f in functions])
        # An exact fit does harm only where a variance is to be estimated.
        needed = [f for f in functions if not (f.has(self.xs[0]) and self.is_statistic(outside))]
        self.supposed += [compare(matrix[:k, :k].det(), ">", 0) for k in range(1, len(needed) + 1)]
        vector = sp.Matrix([coefficients[f] for f in functions])
        mean = sp.Add(*(c * self.total(f) / self.size for f, c in coefficients.items())) if is_centred else 0
        return outside * (sp.expand((vector.T * matrix * vector)[0]) + self.size * mean**2)

    def product(self, base: sp.Expr, exponent: sp.Expr) -> list[Power]:
        return [(sp.E, self.summed(exponent * sp.log(base)))]

    def extreme(self, x: sp.Symbol, end: int) -> sp.Expr:
        raise Unsolved("differing.no_statistics")

    def holds_for_all(self, condition: sp.Basic) -> sp.Basic:
        if not self.is_statistic(condition):
            raise Unsolved("differing.no_statistics")
        # A bound on each term, such as Yᵢ ≤ mᵢ, holds of the totals too.
        bounds = (part.gts - part.lts for part in conjuncts(condition) if isinstance(part, sp.Le | sp.Ge))
        totals = [self.summed(room) for room in bounds if len(room.free_symbols) > 1]
        self.facts += [compare(total, ">=", 0) for total in totals]
        return sp.true


def _positive_constants(requirement: sp.Basic, varying: Sequence[sp.Symbol]) -> list[sp.Basic]:
    """The law's requirement, where a product such as λtᵢ > 0 is read as λ > 0 and tᵢ > 0."""
    found = []
    for part in conjuncts(requirement):
        if not part.has(*varying) or not isinstance(part, INEQUALITIES):
            found.append(part)
            continue
        shared, own = sp.factor_terms(sp.expand_power_base(part.gts - part.lts, force=True)).as_independent(
            *varying, as_Add=False
        )
        if not own.free_symbols <= set(varying):
            raise Unsolved("differing.no_statistics")
        found.append(compare(shared, ">=" if "=" in part.rel_op else ">", 0))
        found += [compare(factor.as_base_exp()[0], ">", 0) for factor in sp.Mul.make_args(own)]
    return found


def estimator_from_terms(problem: Problem, targets: Sequence[sp.Expr], sequence: Variable) -> Derived[sp.Basic]:
    """The targets where the likelihood of the whole sequence is greatest, as a formula in its terms."""
    copies, letters = sequence.law, KnownLetters()
    assert isinstance(copies, DifferingTerms)
    law = letters.masked_law(copies.at(_INDEX))
    y = letters.letter(SequenceTerm(sequence, _INDEX), **({"integer": True} if law.discrete else {}))
    varying = [_INDEX, *(x for x, meaning in letters.meanings.items() if x != y and _INDEX in meaning.free_symbols)]
    free = law.free_symbols - {*varying, *letters.meanings, *problem.known, *copies.length.free_symbols}
    if fixed := [target for target in targets if free.isdisjoint(target.free_symbols)]:
        raise Invalid("estimation.not_a_parameter", target=fixed[0])
    unknowns = tuple(sp.ordered(free))
    required = _positive_constants(law.requirement(), varying)
    ranges = problem.ranges.assuming(*(part for part in required if not part.has(*varying)))
    density, support = density_on_support(law, y, ranges.assuming(*required))
    inside = ranges.assuming(*required, *(part if law.discrete else strictly(part) for part in conjuncts(support)))
    sums = _TermSums((y, *varying), copies.length, inside, letters, frozenset(unknowns))
    likelihood = likelihood_by_statistics(density, support, sums)
    likelihood = replace(likelihood, statistics=tuple(sums.found.values()))
    notation = Notation(likelihood_name(unknowns), Name("ell"), unknowns, likelihood.names)
    supposed = [c for c in dict.fromkeys(sums.supposed) if not ranges.assuming(*sums.facts).holds(c)]
    ranges = ranges.assuming(*sums.facts, *supposed)
    found = maximising_estimate(likelihood, targets, ranges, notation, problem)
    estimates = found.value.args if isinstance(found.value, sp.Tuple) else [found.value]
    if not all(isinstance(part, sp.Expr) and not part.has(sp.Piecewise) for part in estimates):
        raise Unsolved("conditional.no_formula")

    def working() -> Iterator[Step | Derived[Any]]:
        head = applied(notation.function, *unknowns)
        factors = Operator("product", show(law.density(y)), show(_INDEX), show(1), show(copies.length))
        is_free = all(map(Assumptions().holds, problem.ranges.about(*unknowns))) and "Q" not in problem.taken_letters
        if is_free and {*targets} <= {*unknowns} and (rest := _least_squares(sequence, targets, notation)):
            yield from (step("differing.product", chain(head, factors)), *rest)
            return
        positive = [part for part in required if part.has(*varying) and part.free_symbols != {_INDEX}]
        yield from statistics_steps(likelihood.statistics)
        yield step("differing.likelihood", chain(head, factors, write_likelihood(likelihood, notation, short=False)))
        if positive:
            yield step("differing.positive", listed(positive))
        if supposed:
            yield step("differing.supposed", listed(map(notation.show, supposed)))
        yield from maximising_steps(likelihood, found, notation, ranges, short=False)

    return Derived(letters.restored(found.value), working)


def _least_squares(sequence: Variable, targets: Sequence[sp.Expr], notation: Notation) -> list[Step]:
    """The working by residuals for the unknowns of N(a + bxᵢ, σ²) or N(bxᵢ, σ²); nothing for any other law."""
    assert isinstance(sequence.law, DifferingTerms)
    law, size, y = sequence.law.at(_INDEX), sequence.law.length, SequenceTerm(sequence, _INDEX)
    if not isinstance(law, Normal) or law.sigma.has(_INDEX) or len(known := law.mu.atoms(SequenceTerm)) != 1:
        return []
    (x,), variance, n = known, law.sigma**2, show(size)
    a, b = law.mu.xreplace({x: 0}), law.mu.coeff(x)
    weights = {b: [x]} if a == 0 else {a: [], b: [x]}
    are_own = {*weights} == {*notation.arguments} - {variance} and a != b and not variance.has(*weights)
    is_line = law.mu == a + b * x and x.index == _INDEX
    if not (are_own and is_line) or declared_signs(*weights) or any(c.is_integer for c in weights):
        return []
    hats = {c: notation.hatted(c) for c in (*weights, variance)}

    def added(*factors: Any) -> Formula:
        return sum_over_sample(product(factors), size)

    def residual(name: Callable[[sp.Expr], Formula]) -> Formula:
        return total([y, *(-product([name(c), *weight]) for c, weight in weights.items())])

    def stationary(c: sp.Symbol) -> Formula:
        derivative = -(show(2) * added(*weights[c], residual(show)))
        return relation(Operator("partial", Name("Q"), show(c)), "=", derivative, "=", 0)

    x_bar, y_bar = (Name(term.sequence.stem, accent="bar") for term in (x, y))
    dx, dy = (show(x), show(y)) if a == 0 else (show(x) - x_bar, show(y) - y_bar)
    squares, least = applied("Q", *weights), applied("Q", *map(hats.get, weights))
    formulas = {
        b: added(dy, dx) / added(dx**2),
        a: y_bar - hats[b] * x_bar,
        variance: show(1) / n * added(residual(notation.hatted) ** 2),
    }
    estimates = {c: relation(hat, "=", formulas[c]) for c, hat in hats.items()}
    logarithm = chain(notation.head, -(n / 2 * function("log", 2 * sp.pi * variance)) - squares / (2 * variance))
    steps = [
        step("differing.logarithm", chain(squares, added(residual(show) ** 2)), logarithm),
        step("differing.least_squares", *map(stationary, weights)),
        step("differing.solved", *(estimates[c] for c in reversed(weights)), spread=added(dx**2)),
    ]
    if variance in targets:
        slope = relation(notation.slope(variance), "=", -(n / (2 * variance)) + least / (2 * variance**2))
        steps.append(step("differing.variance", chain(hats[variance], least / n), slope=slope, least=least))
    # The intercept's formula holds the slope.
    wanted = [estimates[c] for c in estimates if c in targets or (c == b and a in targets)]
    return steps if [*targets] == [b] else [*steps, step("differing.estimators", *wanted, role=Role.ANSWER)]


def information_in_terms(
    problem: Problem, targets: Sequence[sp.Symbol], declared: Sequence[Variable]
) -> Derived[sp.Basic]:
    """The Fisher information in the whole sequence, which is the sum of that in each term."""
    (sequence,) = declared
    copies, letters = sequence.law, KnownLetters()
    assert isinstance(copies, DifferingTerms)
    law = letters.masked_law(copies.at(_INDEX))
    if fixed := [target for target in targets if not (target.is_Symbol and target in law.free_symbols)]:
        raise Invalid("estimation.not_a_parameter", target=fixed[0])
    varying = [_INDEX, *(x for x, meaning in letters.meanings.items() if _INDEX in meaning.free_symbols)]
    known = problem.ranges.assuming(*_positive_constants(law.requirement(), varying))
    ranges = Assumptions(tuple(strictly(c) if c.has(*targets) else c for c in known.conditions))
    (term,) = draw(law, [(sequence.stem, _INDEX)])
    single = information_in_draw(term, targets, ranges, index=Name("i"))

    def added(entry: sp.Expr) -> sp.Expr:
        shared, own = sp.factor(entry).as_independent(*varying, as_Add=False)
        if own.free_symbols <= {_INDEX} and own.is_polynomial(_INDEX):
            return letters.restored(shared) * sum_of_constants(own, _INDEX, sp.S.One, copies.length, ranges)
        return letters.restored(shared) * SumOfTerms(letters.restored(own), _INDEX, 1, copies.length)

    entries = {pair: added(entry) for pair, entry in single.value.items()}
    matrix = information_matrix(entries, targets)
    value = matrix if targets[1:] else matrix[0]

    def working() -> list[Step | Derived[Any]]:
        whole, each = (applied(Name("I", Name(index)), *targets) for index in "ni")
        terms = [] if targets[1:] else [sum_over_sample(each, copies.length)]
        return [single, step("estimators.whole_information", chain(whole, *terms, value))]

    return Derived(value, working)


def bound_from_terms(claim: Claim) -> Derived[sp.Expr]:
    """The Cramér-Rao bound from the whole sequence, in which every unknown parameter counts."""
    problem, (target,), (sequence,) = claim.problem, claim.targets, claim.points
    copies, letters = sequence.law, KnownLetters()
    law = letters.masked_law(copies.at(_INDEX))
    fixed = {_INDEX, *letters.meanings, *problem.known, *copies.length.free_symbols}
    unknowns = [*sp.ordered(law.free_symbols - fixed)]
    if not target.has(*unknowns):
        raise Invalid("estimation.not_a_parameter", target=target)
    found = information_in_terms(problem, unknowns, claim.points)
    matrix = found.value if unknowns[1:] else sp.ImmutableMatrix([found.value])
    if matrix.has(sp.oo, sp.nan, sp.Piecewise) or sp.cancel(matrix.det()) == 0:
        raise Unsolved("estimators.singular_information")
    return bound_from_information(problem, target, unknowns, Derived(matrix, lambda: [found]), problem.ranges)
