"""Confidence intervals, standard errors and tests of hypotheses. Each loads its method when it is first asked."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import sympy as sp

from symprob.derivation.answer import Answer, Wording
from symprob.derivation.book_numbers import book_number
from symprob.derivation.formula import Formula, Name, applied, listed, phrase, relation, show
from symprob.derivation.steps import Derived, Shortcut, Step, chain, step
from symprob.errors import Invalid, Unsolved
from symprob.exact.logic import compare, conjuncts
from symprob.exact.numbers import Label
from symprob.families.copies import Copies
from symprob.model.evidence import Evidence, as_evidence
from symprob.model.hypotheses import NullHypothesis, fit, read_hypothesis, without_truth
from symprob.model.inquiry import FIT, METHODS, PARAMETERS, Inquiry
from symprob.model.parameter_ranges import nonrandom_symbols
from symprob.model.problem import Claim
from symprob.model.quantities import Quantity
from symprob.model.question import Question, read_number, read_point
from symprob.model.variables import Variable, ancestry, variables_in
from symprob.questions.asking import ask
from symprob.questions.registry import asks

if TYPE_CHECKING:
    from symprob.statistics.answers import Finding

__all__ = ["CI", "SE", "fit", "power", "pvalue", "statistic", "test", "width"]

_SIDES = {None: "!=", "lower": ">", "upper": "<"}
_ONE_SIDED = {"lower": "statistics.lower_bound", "upper": "statistics.upper_bound"}


class StatisticalQuestion(Question[sp.Basic]):
    """A question that is answered from the data by a procedure. Its points are an `Inquiry`."""

    numeric, located = False, True


class IntervalOf(StatisticalQuestion):
    name = "CI"


class CredibleIntervalOf(IntervalOf):
    pass


class PredictionIntervalOf(IntervalOf):
    pass


class WidthOf(StatisticalQuestion):
    name, possible = "width", (sp.S.Zero, sp.oo)


class StandardErrorOf(StatisticalQuestion):
    name, possible = "SE", (sp.S.Zero, sp.oo)


class HypothesisQuestion(StatisticalQuestion):
    """A question whose first argument is a null hypothesis."""


class StatisticOf(HypothesisQuestion):
    name = "statistic"


class PValueOf(HypothesisQuestion):
    name, possible = "pvalue", (sp.S.Zero, sp.S.One)


class DecisionOn(HypothesisQuestion):
    name = "test"


class PowerOf(HypothesisQuestion):
    name, possible = "power", (sp.S.Zero, sp.S.One)


@asks(IntervalOf)
def CI(target: Any, level: Any, *, side: str | None = None, method: str | None = None, given: Any = None) -> Answer:
    """An interval for the `target` at a confidence `level`, with equal tails; a credible one if there is a prior.

    For a new normal observation with no prior, it is the prediction interval.
    `side="lower"` gives a lower bound, and `side="upper"` an upper one. The model decides the `method`, unless it
    is named: `exact`, `wald`, `score` or `likelihood`.

    >>> from sympy import symbols
    >>> from symprob import Normal, observe, rv, sample
    >>> mu, sigma = symbols("mu sigma")
    >>> CI(mu, 0.95, given=observe(rv("X", Normal(mu, sigma)), sample(16, mean=503.75, sd=6.2))).decimal(5)
    ['500.45', '507.05']
    """
    from symprob.statistics import answers

    asked, confidence = read_number(target), _level(level)
    if side not in _SIDES:
        raise Invalid("render.option", name="side", value=str(side), known="lower, upper")
    inquiry = Inquiry(alternative=_SIDES[side], risk=1 - confidence.expression, method=_method(method))
    head = applied("CI", asked, confidence, *_options(side=side, method=method))
    stated = as_evidence(given)
    if not asked.is_random or method is not None:
        kind, solve, noun = IntervalOf, answers.confidence_interval, "statistics.confidence_noun"
    elif _is_new_observation(asked.expression, stated):
        kind, solve, noun = PredictionIntervalOf, answers.prediction_interval, "statistics.prediction_noun"
    else:
        kind, solve, noun = CredibleIntervalOf, answers.credible_interval, "statistics.credible_noun"
    answer, found = _found(kind, [asked], inquiry, stated, solve, head)
    level_key = "statistics.credible_level" if kind is CredibleIntervalOf else "statistics.confidence_level"
    words: dict[str, Any] = {"level": phrase(level_key, level=confidence), "kind": phrase(noun), "target": asked}
    subject = phrase(_ONE_SIDED.get(side or "", "statistics.interval"), **words)
    rule = "statistics.one_sided_is" if side else "statistics.interval_is"
    conclusion = step(rule, *found.lines, method=found.method.words, **words)
    letters = "PI" if kind is PredictionIntervalOf else "CI"
    return replace(answer, wording=Wording(step("render.ask", subject=subject), conclusion, applied(letters, asked)))


def _is_new_observation(target: sp.Basic, stated: Evidence) -> bool:
    """Whether it is yet to be seen, and its law has a parameter that the data estimate with no prior."""
    values = (part for event in stated.events for part in conjuncts(event.expression) if isinstance(part, sp.Eq))
    singles = variables_in(*values)
    seen, unseen = [*singles, *(data.variable for data in stated.samples)], set(variables_in(target)) - set(singles)
    if any(variable.parents for variable in seen):
        return False
    fixed = {equation.lhs for equation in stated.assumptions if isinstance(equation, sp.Eq)}.union(stated.known)
    return any((new.law.free_symbols - fixed) & old.law.free_symbols for new in ancestry(unseen) for old in seen)


@asks(WidthOf)
def width(target: Any, level: Any, *, method: str | None = None, given: Any = None) -> Answer:
    """The length of a z or t interval for the `target`: twice its margin of error. `method` is as for `CI`.

    >>> from symprob import Normal, rv
    >>> mu = sp.Symbol("mu")
    >>> width(mu, 0.95, given=rv("X", Normal(mu, 2), 16)).decimal(3)
    '1.96'
    """
    from symprob.statistics.answers import WIDTH, interval_width

    asked, confidence = read_number(target), _level(level)
    if asked.is_random:
        raise Unsolved("statistics.no_width")
    inquiry = Inquiry(risk=1 - confidence.expression, method=_method(method))
    head, stated_level = applied(WIDTH, asked, confidence), phrase("statistics.confidence_level", level=confidence)
    answer, _ = _found(WidthOf, [asked], inquiry, as_evidence(given), interval_width, head)
    interval = phrase(
        "statistics.interval", level=stated_level, kind=phrase("statistics.confidence_noun"), target=asked
    )
    wording = Wording(step("statistics.ask_width", interval=interval), None, WIDTH)
    return replace(answer, wording=wording)


@asks(StandardErrorOf)
def SE(target: Any, *, given: Any = None) -> Answer:
    """The large-sample standard error of a target's MLE; for normal means, the denominator of the t statistic.

    >>> from sympy import Symbol
    >>> from symprob import Normal, observe, rv, sample
    >>> mu = Symbol("mu")
    >>> data = observe(rv("X", Normal(mu, 2)), sample(16, mean=1.5))
    >>> SE(mu, given=data).value
    1/2
    """
    from symprob.statistics.answers import standard_error

    asked = read_number(target)
    answer, _ = _found(StandardErrorOf, [asked], Inquiry(), as_evidence(given), standard_error, applied("SE", asked))
    question = step("render.ask", subject=phrase("statistics.the_error", target=asked))
    is_parameter = asked.expression.is_Symbol and not asked.is_random
    head = applied("SE", Name(asked.expression.name, accent="hat")) if is_parameter else answer.head
    return replace(answer, wording=Wording(question, step("statistics.error_is", target=asked), head))


@asks(StatisticOf)
def statistic(null: Any, *, method: str | None = None, against: Any = None, given: Any = None) -> Answer:
    """The value of the statistic that tests a null hypothesis.

    The arguments `method` and `against` are those of `test`.

    >>> from sympy import Symbol
    >>> from symprob import Normal, observe, rv, sample
    >>> mu = Symbol("mu")
    >>> data = observe(rv("X", Normal(mu, 2)), sample(16, mean=1.5))
    >>> statistic(mu <= 0, given=data).value
    3
    """
    from symprob.statistics.answers import test_statistic

    hypothesis = read_hypothesis(null, against)
    answer, found = _about(StatisticOf, hypothesis, None, method, as_evidence(given), test_statistic)
    return _worded(
        answer, hypothesis.question("statistics.ask_statistic"), found, found.name or phrase("statistics.statistic")
    )


@asks(PValueOf)
def pvalue(null: Any, *, method: str | None = None, against: Any = None, given: Any = None) -> Answer:
    """The p-value of a null hypothesis; for two sides, twice the smaller tail.

    The arguments `method` and `against` are those of `test`.

    >>> from sympy import Symbol
    >>> from symprob import Bernoulli, observe, rv
    >>> p = Symbol("p")
    >>> pvalue(p <= 0.5, given=observe(rv("X", Bernoulli(p)), [1, 1, 1, 1, 1])).value
    1/32
    """
    from symprob.statistics.answers import p_value

    hypothesis = read_hypothesis(null, against)
    answer, found = _about(PValueOf, hypothesis, None, method, as_evidence(given), p_value)
    return _worded(answer, hypothesis.question("statistics.ask_p_value"), found, phrase("statistics.p"))


@asks(DecisionOn)
def test(null: Any, level: Any, *, method: str | None = None, against: Any = None, given: Any = None) -> Answer:
    """`reject` if the p-value is at most the level, and else `retain`; with no numbers for data, the critical region.

    `null` is the hypothesis, such as `Eq(mu, 5)` or `mu <= 5`, and `method` is as for `CI`. With a simple alternative
    as `against`, the test is Neyman and Pearson's.

    >>> from sympy import Symbol
    >>> from symprob import Normal, observe, rv, sample
    >>> mu = Symbol("mu")
    >>> data = observe(rv("X", Normal(mu, 2)), sample(16, mean=1.5))
    >>> test(mu <= 0, 0.05, given=data).value
    reject
    """
    from symprob.statistics.answers import REJECT, decision

    hypothesis, risk = read_hypothesis(null, against), _level(level)
    answer, found = _about(DecisionOn, hypothesis, risk, method, as_evidence(given), decision)
    if found.by_p_value:
        (chance, verdict), options = found.by_p_value, _options(method=method, against=hypothesis.against)
        head, quoted = (
            applied(PValueOf.name, hypothesis.written, *options),
            chain(phrase("statistics.p"), book_number(chance)),
        )
        shortcut = Shortcut(head, lambda: chance, lambda _: [verdict], quoted)
        answer = replace(answer, derived=replace(answer.derived, shortcuts=lambda: [shortcut]))
    value = answer.derived.value
    words: dict[str, Any] = {**hypothesis.words, "level": risk}
    retained = "statistics.answer_fits" if hypothesis.inquiry.subject == FIT else "statistics.answer_retain"
    rule = "statistics.answer_reject" if value == REJECT else retained
    conclusion = step(
        rule if isinstance(value, Label) else "statistics.answer_region",
        *found.lines,
        method=found.method.words,
        **words,
    )
    return replace(
        answer, wording=Wording(hypothesis.question("statistics.ask_test", level=risk), conclusion, answer.head)
    )


# Its name is the subject's, and pytest would collect it from any module that imports it.
test.__test__ = False  # type: ignore[attr-defined]


@asks(PowerOf)
def power(null: Any, level: Any, *, method: str | None = None, against: Any = None, given: Any = None) -> Answer:
    """The probability that the test rejects, at the values of the parameters that are `given` as equations.

    The arguments `method` and `against` are those of `test`.

    >>> from sympy import Eq, Symbol
    >>> from symprob import Normal, observe, rv, sample
    >>> mu = Symbol("mu")
    >>> data = observe(rv("X", Normal(mu, 2)), sample(16, mean=1.5))
    >>> power(mu <= 0, 0.05, given=[data, Eq(mu, 1)]).decimal(3)
    '0.639'
    """
    from symprob.statistics import answers

    hypothesis, risk = read_hypothesis(null, against), _level(level)
    stated, truth = without_truth(given, hypothesis)
    answer, found = _about(PowerOf, hypothesis, risk, method, stated, answers.power, truth)
    words = {"level": risk, "values": _written_truth(truth), **hypothesis.words}
    gaps = [target.expression for target in hypothesis.targets]
    is_false = answers.alternative_holds(gaps, hypothesis.inquiry, dict(truth))
    if is_false is sp.false:
        error = applied("P", phrase("statistics.type_one"))
        return _worded(answer, step("statistics.ask_type_one", **words), found, error)
    error = applied(Name("P", _written_truth(truth)), phrase("statistics.type_two"))
    type_two = Wording(step("statistics.ask_type_two", **words), None, error, forms=found.retention)
    complement = type_two if is_false is sp.true else None
    question = step("statistics.ask_power_at" if truth else "statistics.ask_power", **words)
    return _worded(answer, question, found, phrase("statistics.power"), complement)


def _written_truth(truth: tuple[tuple[sp.Symbol, sp.Expr], ...]) -> Formula:
    return listed(relation(symbol, "=", book_number(x) if x.is_Rational else x) for symbol, x in truth)


def _worded(
    answer: Answer, question: Step, found: "Finding", head: Formula, complement: Wording | None = None
) -> Answer:
    conclusion = step("statistics.by_this_test", method=found.method.words)
    return replace(answer, wording=Wording(question, conclusion, head, complement))


def _level(value: Any) -> Quantity:
    level = read_point(value)
    if sp.false in (compare(level.expression, ">", 0), compare(level.expression, "<", 1)):
        raise Invalid("statistics.level", level=level.written)
    return level


def _method(name: str | None) -> str:
    if name is not None and name not in METHODS:
        raise Invalid("render.option", name="method", value=str(name), known=", ".join(METHODS))
    return name or ""


def _options(**options: Any) -> list[Formula]:
    return [relation(Name(name), "=", value) for name, value in options.items() if value is not None]


def _about(
    kind: type[HypothesisQuestion],
    null: NullHypothesis,
    level: Quantity | None,
    method: str | None,
    stated: Evidence,
    solve: Callable[[Claim], "Finding"],
    truth: tuple[tuple[sp.Symbol, sp.Expr], ...] = (),
) -> tuple[Answer, "Finding"]:
    risk = sp.S.Zero if level is None else level.expression
    inquiry = replace(null.inquiry, risk=risk, method=_method(method), truth=truth)
    values = _written_truth(truth) if truth else None
    arguments = [null.written, *([] if level is None else [level]), *_options(method=method, against=null.against)]
    head = applied(kind.name, *arguments)
    if kind is PowerOf:
        # After a bar, the true values would seem to be a condition on the hypothesis.
        head = applied(Name("P", values), phrase("statistics.rejection", null=null.null, level=level))
    return _found(kind, null.targets, inquiry, stated, solve, head)


def _found(
    kind: type[StatisticalQuestion],
    targets: Sequence[Quantity],
    inquiry: Inquiry,
    stated: Evidence,
    solve: Callable[[Claim], "Finding"],
    head: Formula,
) -> tuple[Answer, "Finding"]:
    """The answer, whose claim names the method that was used, and the finding that gave it."""
    from symprob.statistics.pairs import with_pairs_subtracted
    from symprob.statistics.study import with_equal_parameters_joined

    findings = []

    def restated(claim: Claim) -> Derived[Claim]:
        tied = with_equal_parameters_joined(claim, renamed=kind is not PowerOf)
        if inquiry.subject != PARAMETERS or kind is PowerOf:
            return tied
        paired = with_pairs_subtracted(tied.value)
        return Derived(paired.value, lambda: [tied, paired])

    def derive(claim: Claim) -> Derived[sp.Basic]:
        tied = restated(claim)
        findings.append(solve(tied.value))
        return Derived(findings[-1].derived.value, lambda: [tied, findings[-1].derived])

    if inquiry.subject == PARAMETERS and kind is not CredibleIntervalOf:
        if stated.samples or stated.events:
            _require_data_on(targets, stated)
        else:
            inquiry = replace(inquiry, declared=_to_be_observed(stated, targets))
    # A target is a function of parameters, and has no say in where they range.
    plain = [Quantity(target.expression, target.written) for target in targets]
    points = [Quantity(point, show(point)) for point in inquiry.as_points()]
    answer = ask(kind, plain, stated, derive, points, lambda _: head)
    assert isinstance(answer.claim, Claim)
    claim = restated(answer.claim).value
    used = replace(Inquiry.from_points(claim.points), method=findings[0].method.kind)
    return replace(answer, claim=replace(claim, points=used.as_points())), findings[0]


def _require_data_on(targets: Sequence[Quantity], stated: Evidence) -> None:
    """Refuse a parameter of a variable that was not observed, which would otherwise pass for a known constant."""
    seen = [*variables_in(*(event.expression for event in stated.events)), *(data.variable for data in stated.samples)]
    settled = set(stated.known).union(*(variable.law.free_symbols for variable in ancestry(seen)))
    settled |= {equation.lhs for equation in stated.assumptions if isinstance(equation, sp.Eq)}
    parameters = set().union(*(nonrandom_symbols(variable.law) for variable in stated.declared))
    for symbol in sp.ordered(parameters - settled):
        if any(target.expression.has(symbol) for target in targets):
            raise Invalid("estimation.not_a_parameter", target=symbol)


def _to_be_observed(stated: Evidence, targets: Sequence[Quantity]) -> tuple[Variable, ...]:
    """The declared sequences that have parameters or, if there are none, the single variables that have."""
    asked = variables_in(*(target.expression for target in targets))
    variables = [v for v in dict.fromkeys(stated.declared) if v.law.free_symbols and v not in asked]
    return tuple([v for v in variables if v.index is not None or isinstance(v.law, Copies)] or variables)
