"""A question given bare variables is a random variable: its answer at X = x, with X put back for x."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import sympy as sp

from symprob.derivation.answer import Answer
from symprob.derivation.formula import Applied, CaseList, Formula, Name, filled_in, joined_by, listed, relation, show
from symprob.derivation.steps import Chain, Derived, Role, Step, chain, step
from symprob.errors import Unsolved
from symprob.exact.branches import resolve_branches
from symprob.exact.constants import is_infinite
from symprob.exact.logic import (
    Choice,
    all_of,
    any_of,
    compare,
    negation,
    pieces_as_choices,
    strictly,
    substituted,
)
from symprob.exact.names import unused_name
from symprob.families.copies import Copies
from symprob.families.distribution import Family
from symprob.families.listed_laws import labels_of
from symprob.families.processes import MarkovChain
from symprob.inference.rules.simplify_evidence import is_plain_parameter
from symprob.model.bare_variables import Bare, bare_expression
from symprob.model.data.samples import sample
from symprob.model.estimators.provisos import estimator_formula
from symprob.model.estimators.random_samples import RandomSample, as_statistic, random_samples
from symprob.model.evidence import Evidence, as_evidence, assume, observe
from symprob.model.law_questions import DensityOf, ProbabilityOf, TableOf
from symprob.model.problem import Claim
from symprob.model.process_terms import any_starts
from symprob.model.quantities import Quantity, join_events, quantity, spelt_quantity
from symprob.model.question import Question
from symprob.model.sequence_terms import SequenceTerm, SumOfTerms
from symprob.model.sequences.series import Series
from symprob.model.sequences.symbolic_series import SymbolicSeries
from symprob.model.variables import Variable, ancestry, has_finite_support, symbols_in, variables_in
from symprob.questions.asking import ask
from symprob.thresholds.model import MOST_GIVEN_VALUES

if TYPE_CHECKING:
    from symprob.questions.estimates import PointEstimate

Asker = Callable[[Evidence], Answer]
"""Asks one question, of the evidence that it is given."""


def _solved(
    kind: type[Question[Any]], targets: Sequence[sp.Basic], stated: Evidence, at: Sequence[sp.Basic] = ()
) -> Answer:
    """The answer to a question that is only asked on the way."""

    def solve(claim: Claim) -> Derived[Any]:
        if kind is not TableOf:
            return Derived(claim.problem.solve(claim.question).value)
        # Only the possible values are wanted.
        laws = any_starts(claim.problem.variables(*claim.targets))
        problem, parts = claim.problem.substituted({}, *claim.targets, laws=laws)
        return Derived(sp.Tuple(*(sp.Tuple(*row) for row in problem.solve(TableOf(*parts)).value)))

    return ask(kind, [quantity(target) for target in targets], stated, solve, [*map(quantity, at)])


@dataclass(frozen=True)
class _GivenValues:
    """Symbols for the values of `quantities`, and general samples for the values of random ones."""

    quantities: dict[sp.Symbol, Quantity]
    samples: tuple[tuple[Evidence, RandomSample], ...]

    @property
    def evidence(self) -> Evidence:
        whole = [symbol for symbol, part in self.quantities.items() if part.expression.is_integer]
        equations = (Evidence(events=(part == symbol,)) for symbol, part in self.quantities.items())
        bounds = [bound for symbol, part in self.quantities.items() for bound in _bounds(part.expression, symbol)]
        return as_evidence([*equations, assume(*bounds, integer=whole), *(data for data, _ in self.samples)])

    def steps(self, instance: Answer, result: Chain, formula: sp.Basic, bare: Sequence[Bare]) -> Iterator[Step]:
        """The working at these values, which ends in the `formula`, and then the `result` in the variables."""
        if equations := [relation(part, "=", symbol) for symbol, part in self.quantities.items()]:
            yield step("conditional.suppose", variables=listed(bare), values=listed(equations), role=Role.GIVEN_VALUES)
        supposed = [show(part) for part in self.quantities.values()]
        has_totals = any(isinstance(part.expression, sp.Add | SumOfTerms) for part in self.quantities.values())
        for said in instance.derived.steps:
            repeats_supposition = said.role is Role.SUBSTITUTION and said.words["variable"] in supposed
            if said.role is not Role.ESTIMATOR and not repeats_supposition:
                yield said
        if self.samples:
            yield step("estimation.estimator", result, role=Role.ESTIMATOR)
        elif has_totals and isinstance(formula, sp.Expr) and not formula.has(sp.Piecewise):
            line = chain(result.head, filled_in(formula, self.quantities))
            yield step("conditional.put_back", line, variables=listed(bare), role=Role.ANSWER)
        else:
            yield step("conditional.put_back", result, variables=listed(bare))

    def put_back(self, formula: sp.Basic) -> sp.Basic:
        statistic = as_statistic(formula, [(data.samples[0], random) for data, random in self.samples])
        if any(node.free_symbols & set(self.quantities) for node in statistic.atoms(sp.Integral, sp.Sum)):
            raise Unsolved("conditional.no_formula")
        return substituted(
            _as_choices(statistic), {symbol: part.expression for symbol, part in self.quantities.items()}
        )


def _bounds(total: sp.Basic, value: sp.Symbol) -> list[sp.Basic]:
    """The range of the sum of a sequence of counts."""
    if not (isinstance(total, SumOfTerms) and isinstance(total.body, SequenceTerm) and total.is_integer):
        return []
    law = total.body.copies.law if isinstance(total.body.copies, Copies) else None
    if not isinstance(law, Family) or variables_in(total.size, *law.parameters):
        return []
    low, high = law.bounds()
    return [compare(value, sign, total.size * end) for sign, end in ((">=", low), ("<=", high)) if not is_infinite(end)]


def _as_random_sample(series: Series, *, alone: bool) -> tuple[RandomSample, Quantity] | None:
    """The sample of whose terms the sequence lists the same part or function, and what that is of a typical draw."""
    first, *others = random_samples(variables_in(bare_expression(series)))
    if others or first.size != series.size or (first.is_listed and first.law.dimension > 1):
        return None
    if all(isinstance(term.expression, Variable | SequenceTerm) for term in series.some_terms):
        return first, quantity(first.typical.point)
    if not (alone and isinstance(series, SymbolicSeries)) or first.is_listed or first.law.dimension > 1:
        return None
    function = substituted(series.term.expression, {first.at(first.typical, series.index): first.typical})
    if function.has(series.index, SequenceTerm):
        return None
    return first, spelt_quantity(function, Name(unused_name("ZYW", {first.typical.stem})))


def _given_values(bare: Sequence[Bare], targets: Sequence[Quantity], stated: Evidence) -> _GivenValues:
    """A sequence of like terms becomes a general sample, unless the question is about its terms too."""
    mentioned = [part.expression for part in (*targets, *stated.events)]
    used = {variable.siblings for variable in ancestry(variables_in(*mentioned))}
    singles = [part for part in bare if isinstance(part, Quantity)]
    used.update(variable.siblings for part in singles for variable in variables_in(part.expression))
    given = set(variables_in(*map(bare_expression, bare)))
    samples: dict[tuple[Any, ...], tuple[RandomSample, Quantity]] = {}
    for series in (part for part in bare if isinstance(part, Series)):
        found = _as_random_sample(series, alone=len(bare) == 1)
        if found and all(x.siblings not in used and given.issuperset(x.siblings) for x in found[0].members):
            samples.setdefault(found[0].members, found)
        else:
            singles += series.terms
    laws = (variable.law for variable in ancestry([*stated.declared, *variables_in(*mentioned)]))
    symbols = symbols_in(*mentioned, *stated.assumptions, *stated.declared).union(*(law.free_symbols for law in laws))
    taken, quantities = {symbol.name for symbol in symbols}, {}
    for part in singles:
        stem = part.expression.name.lower().replace("[", "").replace("]", "") if part.expression.is_Symbol else "t"
        name = unused_name([stem], taken)
        taken.add(name)
        quantities[sp.Symbol(name)] = part
    observed = ((observe(seen, sample(each.size)), each) for each, seen in samples.values())
    return _GivenValues(quantities, tuple(observed))


def _head(instance: Answer, bare: Sequence[Bare], stated: Evidence) -> Formula:
    assert isinstance(instance.head, Applied)
    return replace(instance.head, given=joined_by("comma", [*stated.events, *bare]))


def _as_random(instances: Sequence[Answer], head: Formula, derived: Derived[Any]) -> Answer:
    first = instances[0]
    # The symbols that stood for the variables' values are gone.
    local = first.derived.value.free_symbols - derived.value.free_symbols
    ranges = first.ranges.without(*(symbol for symbol in local if symbol.is_Symbol))
    return replace(first, head=head, derived=derived, ranges=ranges, instances=tuple(instances))


def answer_given_variables(
    ask_given: Asker,
    targets: Sequence[Quantity],
    stated: Evidence,
    bare: Sequence[Bare],
    *,
    estimate: "type[PointEstimate] | None" = None,
) -> Answer:
    """The answer as a formula in the bare variables. For an `estimate`, that is its estimator."""
    has_formula = not bare[1:] and is_plain_parameter(bare_expression(bare[0]), [t.expression for t in targets])
    by_cases = _is_classified(estimate, targets) if estimate else not has_formula
    if by_cases and (cases := few_cases(stated, bare)):
        return _value_by_value(ask_given, stated, bare, cases, is_estimate=estimate is not None)
    values = _given_values(bare, targets, stated)
    try:
        instance = ask_given(stated & values.evidence)
    except Unsolved:
        if not estimate and (cases := few_cases(stated, bare) or _cases_of_terms(stated, bare)):
            return _value_by_value(ask_given, stated, bare, cases)
        if (possible := _possible_values(values, stated)) is None:
            raise
        instance = ask_given(stated & values.evidence & assume(*possible))
    found = _as_one_formula(_without_null_ties(instance.derived.value, values, stated))
    head = _head(instance, bare, stated)
    if estimate and not estimate.uses_prior:
        head = replace(head, given=None)  # type: ignore[call-arg]

    def as_variable(formula: sp.Expr) -> sp.Expr:
        if values.samples and not values.quantities:
            general = [data.samples[0] for data, _ in values.samples]
            may_leave_range = estimate is not None and estimate.may_leave_range
            return values.put_back(
                estimator_formula(formula, general, instance.ranges, may_leave_range=may_leave_range)
            )
        return _without_null_pieces(formula, values, stated)

    value = sp.Tuple(*map(as_variable, found)) if isinstance(found, sp.Tuple) else as_variable(found)

    return _as_random([instance], head, Derived(value, lambda: values.steps(instance, chain(head, value), found, bare)))


def _is_classified(estimate: "type[PointEstimate]", targets: Sequence[Quantity]) -> bool:
    """Whether it is the most probable of finitely many values."""
    variables = variables_in(*(target.expression for target in targets))
    return estimate.uses_prior and bool(variables) and all(has_finite_support(v.law) for v in variables)


def _without_null_ties(found: sp.Basic, values: _GivenValues, stated: Evidence) -> sp.Basic:
    """The answer with no value where it is a set, if the variables get there with probability zero."""
    if values.samples or not isinstance(found, sp.Piecewise):
        return found
    ties = [(x, test) for x, test in found.args if isinstance(x, sp.Set)]
    is_null = all(isinstance(test, sp.Eq) and _is_null(values.put_back(test), stated) for _, test in ties)
    return found.xreplace({x: sp.nan for x, _ in ties}) if is_null else found


def _as_one_formula(found: sp.Basic) -> sp.Basic:
    """The answer at general values of the given variables, refused if it is a table or a set."""
    if isinstance(found, sp.Piecewise):
        # With no trials at all, every value is an estimate, and there is no estimator.
        empty = [x for x, test in found.args if isinstance(x, sp.Set) and isinstance(test, sp.Eq) and test.rhs == 0]
        found = found.xreplace(dict.fromkeys(empty, sp.nan))
    if isinstance(found, sp.Dict) or found.has(sp.Set):
        raise Unsolved("conditional.no_formula")
    return found


def _possible_values(values: _GivenValues, stated: Evidence) -> list[sp.Basic] | None:
    """The conditions on the symbols under which the quantities' density is positive, if it has one formula there."""
    parts = [part.expression for part in values.quantities.values()]
    if not parts or any(variable.law.discrete for variable in variables_in(*parts)):
        return None
    density = _solved(DensityOf, parts, stated, [*values.quantities])
    regions = [region for region, height in resolve_branches(density.derived.value, density.ranges) if height != 0]
    return [*map(strictly, regions[0])] if len(regions) == 1 and regions[0] else None


def _without_null_pieces(formula: sp.Expr, values: _GivenValues, stated: Evidence) -> sp.Expr:
    """The formula in the variables, less the pieces that they reach with probability zero."""
    folded = sp.piecewise_fold(formula)
    if not isinstance(folded, sp.Piecewise):
        is_quotient = formula.is_rational_function() and sp.denom(formula).has(*values.quantities)
        return values.put_back(sp.factor(formula) if is_quotient else formula)
    pieces = [(values.put_back(piece), values.put_back(condition)) for piece, condition in folded.args]
    kept, missing, passed = [], [], list[sp.Basic]()
    # Where a formula has no piece at all, the answer was not found.
    unsolved = all_of(negation(condition) for _, condition in pieces)
    if unsolved is not sp.false and not _is_null(unsolved, stated):
        raise Unsolved("conditional.no_formula")
    for piece, condition in pieces:
        region = all_of([condition, *map(negation, passed)])
        passed.append(condition)
        # A table of values lists only those that are possible.
        is_listed = piece is not sp.nan and isinstance(condition, sp.Eq) and bool(condition.lhs.is_integer)
        if region is not sp.false and (is_listed or not _is_null(region, stated)):
            missing += [region] if piece is sp.nan else []
            kept += [] if piece is sp.nan else [(piece, condition)]
    if not kept:
        raise Unsolved("conditional.no_formula")
    return Choice(negation(any_of(missing)), _one_formula(kept), sp.nan)


def _one_formula(pieces: Sequence[tuple[sp.Expr, sp.Basic]], targets: Sequence[sp.Basic] = ()) -> sp.Expr:
    """The function with these pieces, which between them cover all that is possible."""
    curve = _polynomial_through(pieces, targets)
    return pieces_as_choices(*pieces[:-1], (pieces[-1][0], sp.true)) if curve is None else curve


def _as_choices(formula: sp.Basic) -> sp.Basic:
    return formula.replace(sp.Piecewise, pieces_as_choices)


def _is_null(event: sp.Basic, stated: Evidence) -> bool:
    try:
        return bool(_solved(ProbabilityOf, [event], stated).derived.value == 0)
    except Unsolved:
        return False


def _polynomial_through(pieces: Sequence[tuple[sp.Expr, sp.Basic]], targets: Sequence[sp.Basic]) -> sp.Expr | None:
    """The line or parabola through a table of one quantity's values, if there is one that is shorter than the table."""
    tests = [condition for _, condition in pieces]
    if not all(isinstance(test, sp.Eq) and test.lhs == tests[0].lhs and test.rhs.is_Rational for test in tests):
        return None
    x, points = sp.Dummy(), [(test.rhs, piece) for piece, test in pieces]
    if any(piece.has(Choice, sp.oo, -sp.oo, sp.nan, sp.Function) or variables_in(piece) for piece, _ in pieces):
        return None
    # Any two points lie on a line, which says nothing unless they are those of an indicator in the targets.
    is_factor = {place for place, _ in points} == {0, 1} and sp.Tuple(*targets).has(tests[0].lhs)
    if len(points) == 2 and not is_factor and points[0][1] != points[1][1]:
        return None
    curve = sp.expand(sp.interpolate(points[: 3 if len(points) > 3 else 2], x))
    fits = all(sp.expand(curve.xreplace({x: place}) - height) == 0 for place, height in points)
    return sp.collect(curve, x).xreplace({x: tests[0].lhs}) if fits else None


def few_cases(stated: Evidence, bare: Sequence[Bare]) -> list[Quantity]:
    """The event of each possible joint value of the variables, if those are few or no symbol can stand for them."""
    variables = ancestry(variables_in(*map(bare_expression, bare)))
    parts = [term for part in bare for term in (part.some_terms if isinstance(part, Series) else [part])]
    has_labels = any(labels_of(part.expression) for part in parts)
    if not has_labels and all(isinstance(variable.law, MarkovChain) for variable in variables):
        return _cases_of_terms(stated, bare)
    is_finite = all(not isinstance(v.law, Copies) and has_finite_support(v.law) for v in variables)
    if not has_labels and not (is_finite and all(isinstance(part, Quantity) for part in bare)):
        return []
    return _listed_cases(stated, parts, has_labels=has_labels)


def _cases_of_terms(stated: Evidence, bare: Sequence[Bare]) -> list[Quantity]:
    """The events of the possible values of a sequence's terms or aggregates, if a short table of them is found."""
    parts = [part for part in bare if isinstance(part, Quantity) and part.expression.has(SequenceTerm)]
    if len(parts) == len(bare):
        with suppress(Unsolved):
            return _listed_cases(stated, parts, has_labels=False)
    return []


def _listed_cases(stated: Evidence, parts: Sequence[Quantity], *, has_labels: bool) -> list[Quantity]:
    rows = _solved(TableOf, [part.expression for part in parts], stated).derived.value
    if not has_labels and (len(rows) > MOST_GIVEN_VALUES or rows.free_symbols):
        return []
    equations = ([part == Quantity(x, show(x)) for part, x in zip(parts, row, strict=True)] for row in rows)
    return [join_events("comma", row) for row in equations]


def _value_by_value(
    ask_given: Asker, stated: Evidence, bare: Sequence[Bare], cases: Sequence[Quantity], *, is_estimate: bool = False
) -> Answer:
    instances = [ask_given(stated & Evidence(events=(case,))) for case in cases]
    if not all(isinstance(each.claim, Claim) and (is_estimate or each.claim.kind.numeric) for each in instances):
        raise Unsolved("conditional.no_formula")
    if not all(isinstance(each.derived.value, sp.Expr) for each in instances):
        raise Unsolved("conditional.no_formula")
    claim = instances[0].claim
    assert isinstance(claim, Claim)
    pieces = [(_as_choices(each.derived.value), case.event) for each, case in zip(instances, cases, strict=True)]
    head, value = _head(instances[0], bare, stated), _one_formula(pieces, claim.targets)
    if isinstance(value, Choice):
        rows = tuple((show(each.derived.value), show(case)) for each, case in zip(instances, cases, strict=True))
        line = relation(head, "=", CaseList(rows))
        last = step("conditional.together", line, variables=listed(bare), role=Role.ANSWER)
    else:
        last = step("conditional.fitted", chain(head, value), variables=listed(bare))
    return _as_random(instances, head, Derived(value, lambda: [*(each.derived for each in instances), last]))


def holds_at_every_value(
    ask_given: Asker, targets: Sequence[Quantity], stated: Evidence, bare: Sequence[Bare]
) -> Answer:
    """Whether a statement is true given each value of the variables, but for values of probability zero."""
    failure: list[Chain] = []
    if cases := few_cases(stated, bare):
        instances = [ask_given(stated & Evidence(events=(case,))) for case in cases]
        verdict = all_of(instance.derived.value for instance in instances)
    else:
        values = _given_values(bare, targets, stated)
        instances = [ask_given(stated & values.evidence)]
        verdict = values.put_back(instances[0].derived.value)
        if variables_in(verdict):
            chance = _solved(ProbabilityOf, [negation(verdict)], stated).derived.value
            failure = [chain(ProbabilityOf.written([negation(verdict)], [], None), chance)]
            verdict = instances[0].ranges.reduced(compare(chance, "==", 0))

    def working() -> Iterator[Step | Derived[Any]]:
        yield step("conditional.every_value", variables=listed(bare))
        yield from (instance.derived for instance in instances)
        yield from (step("conditional.fails_with", line) for line in failure)

    return _as_random(instances, _head(instances[0], bare, stated), Derived(verdict, working))
