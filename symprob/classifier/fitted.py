"""A fitted naive Bayes model: each class's exact score (prior times likelihood) for a case, and its posterior."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import sympy as sp
from flint import arb, fmpq

from symprob.classifier.counts import Counts
from symprob.classifier.features import (
    FEATURES,
    Discrete,
    Feature,
    Frequency,
    Numeric,
    Words,
    known_label,
    label_spellings,
)
from symprob.classifier.options import FitOptions
from symprob.errors import Invalid, Undefined
from symprob.exact.argmax import argmax
from symprob.exact.numbers import exact, from_flint
from symprob.exact.precision import working_precision
from symprob.model.likelihood.sample_sums import balanced_product
from symprob.tables.cell_values import Number, Value, cell_text, cells_for_message, int_or_fraction, sorted_cells
from symprob.thresholds.classifier import LONGEST_FACTORED_BITS

FeatureValues = Mapping[str, Any]
"""What is observed of each feature, as `Feature.read` gives it."""


class Smoothing(NamedTuple):
    """The pseudocounts that are added to the counts of features' values, and to those of classes."""

    features: Any
    classes: Any


def as_fmpq(number: Any) -> fmpq:
    """An exact number in flint's type, whose arithmetic is quick at any size."""
    return fmpq(*(number.as_integer_ratio() if hasattr(number, "as_integer_ratio") else (number.p, number.q)))


def as_sympy(number: Any) -> sp.Expr:
    return from_flint(number) if isinstance(number, fmpq) else number


def _number_type(case: FeatureValues, added: Smoothing) -> Any:
    """What makes the numbers of a score: flint's rationals, unless there is a symbol or an irrational number."""
    symbolic = any(isinstance(part, sp.Expr) and not part.is_Rational for part in (*added, *case.values()))
    return exact if symbolic else as_fmpq


def times_root(factor: sp.Expr, radicand: sp.Expr) -> sp.Expr:
    """A multiple of a square root. A long fraction stays under the root, as sympy is slow to seek its factors."""
    if not (radicand.is_Rational and max(radicand.p, radicand.q).bit_length() > LONGEST_FACTORED_BITS and factor != 0):
        return factor * sp.sqrt(radicand)
    # sympy sorts a power of a plain fraction by its digits, which Python refuses to write if there are thousands.
    root = sp.Pow(sp.AlgebraicNumber(radicand), sp.S.Half, evaluate=False)
    return sp.Mul(*sp.Mul.make_args(factor), root, evaluate=False)


@dataclass(frozen=True)
class Score:
    """A class's prior times its likelihood: `weight` times normal densities that multiply to e^exponent / √variance.

    The factors of 2π, which all classes share, are left out. The parts are flint's rationals, or all sympy values.
    """

    weight: Any
    variance: Any
    exponent: Any

    @classmethod
    def of(cls, powers: Mapping[Frequency, int], smoothing: Any, number: Any = as_fmpq) -> "Score":
        """The product of smoothed estimates, each to its power, in the kind of number that `number` makes."""
        added, one = number(smoothing), number(1)
        factors = [Frequency(number(e.part), number(e.whole), e.size).smoothed(added) ** k for e, k in powers.items()]
        return cls(balanced_product([one, *factors]), one, number(0))

    @classmethod
    def product(cls, factors: Sequence["Score"]) -> "Score":
        """The product by binary splitting, which keeps the operands of equal size."""
        if len(factors) == 1:
            return factors[0]
        left, right = cls.product(factors[: len(factors) // 2]), cls.product(factors[len(factors) // 2 :])
        return cls(left.weight * right.weight, left.variance * right.variance, left.exponent + right.exponent)

    def ratio_to(self, other: "Score") -> sp.Expr:
        weight, exponent = as_sympy(self.weight / other.weight), as_sympy(self.exponent - other.exponent)
        return times_root(weight * sp.exp(sp.expand(exponent)), as_sympy(other.variance / self.variance))

    def log_ratio_to(self, other: "Score") -> sp.Expr:
        """The logarithm of the ratio of two scores that are numbers; the first is not zero."""
        if not other.weight:
            return sp.oo
        square = as_sympy((self.weight / other.weight) ** 2 * other.variance / self.variance)
        return sp.log(square, evaluate=square == 1) / 2 + as_sympy(self.exponent - other.exponent)

    def sign_of_difference(self, other: "Score") -> int:
        """The certified sign of the difference of two scores that are numbers."""
        if not (self.weight and other.weight):
            return bool(self.weight) - bool(other.weight)
        square = (self.weight / other.weight) ** 2 * other.variance / self.variance
        gap, precision = self.exponent - other.exponent, 64
        if not gap:
            return int(square > 1) - int(square < 1)
        # The logarithm of a rational is never a rational other than 0, so this ends.
        while True:
            with working_precision(precision := 2 * precision):
                difference = arb(square).log() + 2 * arb(gap)
            if not difference.contains(0):
                return 1 if difference > 0 else -1


class Fitted:
    """A fitted model: the counts, read under the options as classes in order and a feature for each column."""

    def __init__(self, counts: Counts, options: FitOptions) -> None:
        self.counts, self.options, self.target = counts, options, counts.target
        spelt = label_spellings(counts.target, counts.classes, options.case)
        self.classes = sorted_cells(set(spelt.values()))
        self.rows: Counter[Any] = Counter()
        for label, rows in counts.classes.items():
            self.rows.update({spelt[label]: rows})
        self.features: dict[str, Feature] = {
            name: FEATURES[column.kind](name, column, spelt, options) for name, column in counts.columns.items()
        }
        normals = [feature for feature in self.features.values() if isinstance(feature, Numeric)]
        if options.var_smoothing and normals:
            added = options.var_smoothing * max(feature.overall_variance for feature in normals)
            for feature in normals:
                feature.added_variance = added

    @cached_property
    def fixed_priors(self) -> dict[Any, Number]:
        """The option `priors` by class; empty if the priors are estimated."""
        given = self.options.priors or {}
        priors = {known_label(label, self.classes): chance for label, chance in given.items()}
        if given and (len(given) != len(priors) or priors.keys() != set(self.classes)):
            raise Invalid(
                "classifier.other_priors", given=cells_for_message(given), known=cells_for_message(self.classes)
            )
        return priors

    @cached_property
    def ready(self) -> "Fitted":
        """The model, once it is known that every normal column has some spread in every class, and the priors fit."""
        _ = self.fixed_priors
        for feature in self.features.values():
            if isinstance(feature, Numeric):
                _ = feature.moments
        return self

    @property
    def smoothing(self) -> Smoothing:
        return Smoothing(self.options.smoothing, self.options.prior_smoothing)

    def prior(self, label: Value) -> Frequency:
        if self.fixed_priors:
            return Frequency(*self.fixed_priors[label].as_integer_ratio(), len(self.classes))
        return Frequency(self.rows[label], self.rows.total(), len(self.classes))

    def score(self, case: FeatureValues, label: Value, added: Smoothing) -> Score:
        """A class's prior times the likelihood of the case in it."""
        prior = Score.of({self.prior(label): 1}, added.classes, _number_type(case, added))
        return Score.product([prior, self.likelihood(case, label, added)])

    def likelihood(self, case: FeatureValues, label: Value, added: Smoothing) -> Score:
        number, densities, powers = _number_type(case, added), [], Counter[Frequency]()
        for name, observed in case.items():
            feature = self.features[name]
            if isinstance(feature, Numeric):
                mean, variance = map(number, feature.moments[label])
                densities.append(Score(number(1), variance, -((number(observed) - mean) ** 2) / (2 * variance)))
            elif isinstance(feature, Discrete):
                factors = feature.factors(observed, label)
                if factors and not (feature.totals[label] or added.features):
                    raise Undefined("classifier.no_cells", column=name, label=cell_text(label))
                powers.update(factors)
        return Score.product([Score.of(powers, added.features, number), *densities])

    def scores(self, case: FeatureValues, smoothing: Smoothing | None = None) -> dict[Value, Score]:
        """The score of each class; `Undefined` if all are zero."""
        scores = {label: self.score(case, label, smoothing or self.smoothing) for label in self.classes}
        if not any(score.weight for score in scores.values()):
            raise Undefined(
                "classifier.all_zero", factors=cells_for_message(self._zero_factor(case, c) for c in self.classes)
            )
        return scores

    def _zero_factor(self, case: FeatureValues, label: Value) -> str:
        """The text of an estimate of zero that makes a class's score zero."""
        name, feature = next(
            (name, feature)
            for name in case
            if isinstance(feature := self.features[name], Discrete)
            and any(not estimate.part for estimate in feature.factors(case[name], label))
        )
        event = f"{name} = {cell_text(case[name])}"
        if isinstance(feature, Words):
            words, tally = case[name], feature.tallies[label]
            unmet = [f"{w} ∈" for w in words if w in feature.vocabulary and not tally[w]]
            always = (w for w in feature.values if w not in words and tally[w] == feature.totals[label])
            event = f"{unmet[0] if unmet else f'{next(always)} ∉'} {name}"
        return f"P({event} | {self.target} = {cell_text(label)}) = 0/{cell_text(feature.totals[label])}"

    @cached_property
    def numeric_smoothing(self) -> Smoothing:
        """The two smoothings as numbers. With a symbol for one, scores are formulas, which have no one order."""
        for added in self.smoothing:
            if not added.is_Rational:
                raise Invalid("classifier.symbolic", symbol=str(added))
        return Smoothing(*(int_or_fraction(Fraction(added.p, added.q)) for added in self.smoothing))


def best_classes(scores: Mapping[Value, Score]) -> list[Value]:
    """The classes with the greatest score, when the scores are numbers."""
    return argmax(scores, lambda first, second: scores[first].sign_of_difference(scores[second]))


def class_posterior(scores: Mapping[Value, Score], label: Value) -> sp.Expr:
    """A class's posterior probability, by Bayes' rule: its share of the total score."""
    own = scores[label]
    if not own.weight:
        return sp.S.Zero
    if all((score.variance, score.exponent) == (own.variance, own.exponent) for score in scores.values()):
        share = own.weight / sum(score.weight for score in scores.values())
        return as_sympy(share) if isinstance(share, fmpq) else sp.factor(share)
    return 1 / sp.Add(*(score.ratio_to(own) for score in scores.values()))


def class_posteriors(scores: Mapping[Value, Score]) -> dict[Value, sp.Expr]:
    return {label: class_posterior(scores, label) for label in scores}
