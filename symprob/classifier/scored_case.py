"""The steps of naive Bayes for one case: priors, estimates, scores, total probability and Bayes' rule."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import sympy as sp

from symprob.classifier import estimate_steps
from symprob.classifier.estimate_steps import estimate_line, first_lines, write_estimate
from symprob.classifier.features import Categorical, Discrete, Numeric, Words
from symprob.classifier.fitted import (
    FeatureValues,
    Fitted,
    Score,
    Smoothing,
    as_sympy,
    best_classes,
    class_posteriors,
    times_root,
)
from symprob.classifier.learnt_variables import as_cell_value
from symprob.classifier.log_odds import observations, ranking_step
from symprob.classifier.training_steps import training_steps, write_cell
from symprob.derivation.formula import (
    Dots,
    Formula,
    Logic,
    Name,
    Operator,
    abridged,
    applied,
    listed,
    phrase,
    product,
    relation,
    rounded_decimal,
    total,
)
from symprob.derivation.steps import Chain, Role, Step, chain, grid, step
from symprob.exact.numbers import exact
from symprob.tables.cell_values import Value
from symprob.thresholds.classifier import (
    LARGEST_SCORE_DENOMINATOR,
    MOST_ESTIMATE_ROWS,
    MOST_NORMAL_COLUMNS_SHOWN,
    MOST_SCORE_FACTORS,
)

_ANY_CLASS = Name("c")


@dataclass(frozen=True)
class ScoredCase:
    """One case's scores, and the steps for each question about it.

    `target` is the class variable. `points` are the values given to columns: those of the `case`, and `skipped` ones.
    """

    target: Any
    case: FeatureValues
    points: Mapping[Any, sp.Basic]
    skipped: Sequence[Any]
    _joints: dict[Value, sp.Expr] = field(default_factory=dict)

    @property
    def fitted(self) -> Fitted:
        return self.target.law.fitted  # type: ignore[no-any-return]

    @property
    def smoothing(self) -> Smoothing:
        return self.target.law.smoothing  # type: ignore[no-any-return]

    @cached_property
    def scores(self) -> dict[Value, Score]:
        return self.fitted.scores(self.case, self.smoothing)

    @cached_property
    def posteriors(self) -> dict[Value, sp.Expr]:
        return class_posteriors(self.scores)

    def _class_is(self, label: Any) -> Formula:
        return relation(self.target.written, "=", label)

    @cached_property
    def _events(self) -> dict[str, Formula]:
        named = {v.stem: relation(v.written, "=", write_cell(as_cell_value(x))) for v, x in self.points.items()}
        return {name: named[name] for name in self.case}

    @property
    def _observed(self) -> Formula:
        return Logic("comma", abridged(self._events.values(), 2 * MOST_SCORE_FACTORS))

    @property
    def _letter(self) -> str:
        """P for a probability, or f if a normal column makes the score a density."""
        return "f" if any(isinstance(self.fitted.features[name], Numeric) for name in self.case) else "P"

    @cached_property
    def _x(self) -> Formula:
        """The case: itself if it is one short event, else a letter that no column has."""
        if len(self.case) == 1 and not isinstance(self.fitted.features[next(iter(self.case))], Words):
            return self._observed
        return next(Name(name) for name in ("x", "z", "w", "xi") if name not in self.fitted.features or name == "xi")

    def _score_head(self, label: Any) -> Formula:
        return applied(self._letter, Logic("comma", (self._class_is(label), self._x)))

    def joint_chance(self, label: Value) -> sp.Expr:
        """The probability, or the density, of a class together with the case."""
        if label not in self._joints:
            score = self.fitted.score(self.case, label, self.smoothing)
            normals = sum(isinstance(self.fitted.features[name], Numeric) for name in self.case)
            weight, variance, exponent = map(as_sympy, (score.weight, score.variance, score.exponent))
            factor = sp.factor(weight) * sp.exp(exponent) / sp.sqrt(sp.pi) ** normals
            self._joints[label] = times_root(factor, 1 / (variance * 2**normals))
        return self._joints[label]

    def _readable(self, value: sp.Expr) -> Any:
        """A value, or only its digits where it is too long to be of use."""
        short = value.is_Rational and value.q < LARGEST_SCORE_DENOMINATOR
        return value if short or not value.is_number else rounded_decimal(value)

    def convention_steps(self) -> Iterator[Step]:
        """The training table, the skipped values and the smoothing, for a question that general solvers answer."""
        yield from self._opening_steps()
        added = self.smoothing
        if self.fitted.fixed_priors:
            yield self._prior_step(self.fitted.classes)
            yield step("classifier.feature_conventions", smoothing=added.features)
        else:
            yield step("classifier.conventions", smoothing=added.features, prior_smoothing=added.classes)

    def _opening_steps(self) -> Iterator[Step]:
        yield from training_steps(self.fitted, self.case)
        for variable in self.skipped:
            yield step("classifier.skipped", event=relation(variable.written, "=", self.points[variable]))

    def _independence_steps(self) -> Iterator[Step]:
        if isinstance(self._x, Name):
            yield step("classifier.case", self._observed, x=self._x, role=Role.NOTATION)
        if len(self.case) > 1:
            given = self._class_is(_ANY_CLASS)
            letters = {name: "f" if self.fitted.features[name].kind == "numeric" else "P" for name in self.case}
            parts = [applied(letters[name], event, given=given) for name, event in self._events.items()]
            line = relation(applied(self._letter, self._x, given=given), "=", product(abridged(parts, 4)))
            yield step("classifier.independence", line)

    def _prior_step(self, labels: Sequence[Value]) -> Step:
        added = self.smoothing.classes
        lines = [estimate_line(applied("P", self._class_is(c)), self.fitted.prior(c), added) for c in labels]
        if self.fitted.fixed_priors:
            return step("classifier.priors_fixed", *first_lines(lines, 1))
        if added == 0:
            return step("classifier.priors", *first_lines(lines, 1))
        return step(
            "classifier.priors_smoothed", *first_lines(lines, 1), smoothing=added, size=len(self.fitted.classes)
        )

    def _estimate_steps(self, labels: Sequence[Value]) -> Iterator[Step]:
        added, classes = self.smoothing.features, [(label, self._class_is(label)) for label in labels]
        features = [self.fitted.features[name] for name in self.case]
        observed = [(f, self.case[f.name], self._events[f.name]) for f in features if isinstance(f, Categorical)]
        if observed:
            yield estimate_steps.frequency_step(observed, classes, added)
        for feature in features:
            if isinstance(feature, Words):
                yield from estimate_steps.text_steps(feature, self.case[feature.name], classes, added)
        numeric = [feature for feature in features if isinstance(feature, Numeric)]
        for feature in numeric[:MOST_NORMAL_COLUMNS_SHOWN]:
            yield from estimate_steps.normal_steps(feature, self.case[feature.name], classes)
        if others := numeric[MOST_NORMAL_COLUMNS_SHOWN:]:
            yield step("classifier.likewise", columns=listed(abridged(Name(f.name) for f in others)))

    def _likelihood_factors(self, label: Value) -> list[Formula]:
        """The factors as written. Only those near an end of a long product are shown, so the others are dots."""
        found: list[Formula] = []
        for place, (name, observed) in enumerate(self.case.items()):
            feature = self.fitted.features[name]
            if isinstance(feature, Discrete):
                found += estimate_steps.write_factors(feature, observed, label, self.smoothing.features)
            elif len(found) > MOST_SCORE_FACTORS and place < len(self.case) - MOST_SCORE_FACTORS:
                found.append(Dots())
            elif isinstance(feature, Numeric):
                found.append(self._readable(estimate_steps.normal_density(feature, observed, label)))
        return found

    def _score_line(self, label: Value) -> Chain:
        event, value = self._class_is(label), self._readable(self.joint_chance(label))
        rule = applied("P", event) * applied(self._letter, self._x, given=event)
        numbers = [write_estimate(self.fitted.prior(label), self.smoothing.classes), *self._likelihood_factors(label)]
        return chain(self._score_head(label), rule, product(abridged(numbers, MOST_SCORE_FACTORS)), value)

    def score_steps(self, labels: Sequence[Value]) -> Iterator[Step]:
        """The probability of each of these classes together with the case."""
        yield from self._opening_steps()
        yield from self._independence_steps()
        yield self._prior_step(labels)
        if self.case:
            yield from self._estimate_steps(labels)
            yield step("classifier.scores", *first_lines(list(map(self._score_line, labels)), 1))

    @cached_property
    def _evidence(self) -> sp.Expr:
        whole = sp.Add(*map(self.joint_chance, self.fitted.classes))
        return sp.factor(whole) if self._letter == "P" else whole

    def _total_probability(self, result: Any) -> Step:
        terms = abridged(self._readable(self.joint_chance(label)) for label in self.fitted.classes)
        rule = Operator("sum", self._score_head(_ANY_CLASS), lower=_ANY_CLASS)
        return step("classifier.total", chain(applied(self._letter, self._x), rule, total(terms), result))

    def _bayes_steps(self, shares: Mapping[Value, sp.Expr]) -> Iterator[Step]:
        yield from self.score_steps(self.fitted.classes)
        if self.case:
            yield self._total_probability(self._readable(self._evidence))
            yield step("finite.bayes", *first_lines([self._bayes_line(*pair) for pair in shares.items()], 1))

    def _bayes_line(self, label: Value, share: sp.Expr) -> Chain:
        head = applied("P", self._class_is(label), given=self._x)
        rule = self._score_head(label) / applied(self._letter, self._x)
        if not share.is_number:
            return chain(head, rule, share)
        numbers = write_cell(self._readable(self.joint_chance(label))) / self._readable(self._evidence)
        return chain(head, rule, numbers, share if share.is_Rational else rounded_decimal(share))

    def posterior_steps(self, label: Value, value: sp.Expr) -> Iterator[Step]:
        """The probability of one class given the case."""
        if self.case:
            yield from self._bayes_steps({label: value})
        else:
            yield from self._opening_steps()
            yield _in_lowest_terms(self._prior_step([label]), value)

    def table_steps(self, best: Sequence[Value] | None) -> Iterator[Step]:
        """The probability of every class, and the most probable."""
        yield from self._bayes_steps(self.posteriors)
        if best and self.case:
            yield from self._summary_steps(best)

    def _summary_steps(self, best: Sequence[Value]) -> Iterator[Step]:
        """The scores and probabilities as decimals, the weight of each observation, and the most probable class."""
        if not any(isinstance(score.weight, sp.Expr) for score in self.scores.values()):
            yield self._digits_step(best)
            yield from self._ranking_steps(best[0])
        yield self._winner_step(best)

    def _digits_step(self, best: Sequence[Value]) -> Step:
        def digits(value: sp.Expr) -> Any:
            return value if value.is_Integer else rounded_decimal(value)

        labels = self.fitted.classes if len(self.scores) <= MOST_ESTIMATE_ROWS else best[:MOST_ESTIMATE_ROWS]
        header = self.target.written, phrase("classifier.score"), phrase("classifier.posterior")
        rows = [(write_cell(c), digits(self.joint_chance(c)), digits(self.posteriors[c])) for c in labels]
        return step("classifier.digits", grid(header, rows))

    def _ranking_steps(self, winner: Value) -> Iterator[Step]:
        others = {label: score for label, score in self.scores.items() if label != winner}
        labels = [winner, best_classes(others)[0]] if others else []
        parts = list(observations(self.fitted, self.case, self._events, labels, self.smoothing))
        if labels and len(parts) > 1:
            priors = tuple(self.fitted.score({}, label, self.smoothing) for label in labels)
            yield ranking_step(parts, priors, *map(self._class_is, labels))

    def updated_prior_steps(self) -> Iterator[Step]:
        """The class's posterior, which takes the place of its prior."""
        yield from self._bayes_steps(self.posteriors)
        yield step("classifier.absorbed", x=self._x, target=self.target.written)

    def decision_steps(self, best: Sequence[Value]) -> Iterator[Step]:
        """The most probable classes."""
        yield from self.score_steps(self.fitted.classes)
        if self.case:
            yield step("classifier.same_denominator", evidence=applied(self._letter, self._x))
        yield self._winner_step(best)

    def _winner_step(self, best: Sequence[Value]) -> Step:
        if len(best) > 1:
            return step("classifier.tie", classes=listed(map(exact, best)))
        return step("classifier.winner", event=self._class_is(best[0]))

    def evidence_steps(self, value: sp.Expr) -> Iterator[Step]:
        """The probability of the case."""
        yield from self.score_steps(self.fitted.classes)
        yield self._total_probability(value)

    def likelihood_steps(self, label: Value, value: sp.Expr) -> Iterator[Step]:
        """The probability of the case in one class."""
        yield from self._opening_steps()
        yield from self._independence_steps()
        *_, estimated = self._estimate_steps([label])
        if len(self.case) == 1:
            yield _in_lowest_terms(estimated, value)
        else:
            numbers = product(abridged(self._likelihood_factors(label), MOST_SCORE_FACTORS))
            yield estimated
            yield step("classifier.product", chain(applied("P", self._x, given=self._class_is(label)), numbers, value))


def _in_lowest_terms(estimated: Step, value: sp.Expr) -> Step:
    """A step of one estimate, carried on to its lowest terms."""
    line: Any = estimated.lines[0]
    return replace(estimated, lines=(chain(line.head, *line.links, value),))
