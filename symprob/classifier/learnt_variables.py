"""The class and the features of a fitted model as random variables, with their estimated distributions."""

from fractions import Fraction
from functools import cached_property
from typing import Any

import sympy as sp

from symprob.classifier.features import Categorical, Feature, Numeric, Words, known_label, unseen_error
from symprob.classifier.fitted import Fitted, Smoothing
from symprob.derivation.formula import Formula, Text, applied
from symprob.errors import Invalid, Undefined, Unsolved
from symprob.exact.logic import all_of, compare
from symprob.exact.numbers import Label, exact
from symprob.families.distribution import Distribution, Outcomes
from symprob.families.listed_laws import Switch, Table
from symprob.families.whole_line import Normal
from symprob.inference.rule import Rule
from symprob.tables.cell_values import Value, cell_text, cell_value, int_or_fraction
from symprob.thresholds.classifier import MOST_CLASSES_AS_LAWS


def as_cell_value(constant: sp.Basic) -> Any:
    """A label or a rational as a cell's value; any other expression stays as it is."""
    if isinstance(constant, Label):
        return constant.name
    return int_or_fraction(Fraction(constant.p, constant.q)) if constant.is_Rational else constant


class LearntLaw(Distribution, public=False):
    """The law of the class or, given the class, of a feature. The parameters are the smoothings, then the class."""

    implicit = True

    def __init__(self, fitted: Fitted, feature: Feature | None, rules: tuple[Rule, ...], *label: sp.Basic) -> None:
        self.fitted, self.feature, self.own_rules = fitted, feature, rules
        self.parameters = (*fitted.smoothing, *label)
        self.written = self.write()

    def __eq__(self, other: object) -> bool:
        same = isinstance(other, LearntLaw) and other.fitted is self.fitted and other.feature is self.feature
        return same and super().__eq__(other)

    def __hash__(self) -> int:
        return hash((id(self.feature), self.parameters))

    def write(self) -> Formula:
        return applied("NaiveBayes", Text(self.feature.name if self.feature else self.fitted.target))

    @property
    def smoothing(self) -> Smoothing:
        return Smoothing(*self.parameters[:2])

    @property
    def discrete(self) -> bool:  # type: ignore[override]
        return not isinstance(self.feature, Numeric)

    @property
    def listed(self) -> list[Value] | None:
        """The values of the class or of a categorical feature."""
        if self.feature is None:
            return self.fitted.classes
        return self.feature.values if isinstance(self.feature, Categorical) else None

    def is_integer(self, position: int = 0) -> bool:
        return self.listed is not None and all(isinstance(value, int) for value in self.listed)

    def labels(self, position: int = 0) -> frozenset[Label]:
        return frozenset(Label(value) for value in self.listed or () if isinstance(value, str))

    def requirement(self) -> sp.Basic:
        return all_of(compare(added, ">=", 0) for added in self.smoothing)

    def read(self, value: sp.Basic, position: int = 0) -> sp.Basic:
        if isinstance(self.feature, Words) or not (isinstance(value, Label) or value.is_Rational):
            return value
        meant = cell_value(as_cell_value(value))
        if self.feature is not None:
            observed = self.feature.read(meant)
            return value if observed is None else exact(observed)
        if (label := known_label(meant, self.fitted.classes)) is None:
            raise unseen_error(self.fitted.target, meant, self.fitted.classes, "classifier.no_class")
        return exact(label)

    @cached_property
    def ordinary(self) -> Distribution:
        """The same law as a table, or as a choice between tables or normal laws."""
        fitted, feature = self.fitted, self.feature
        if feature is None:
            return Table({label: fitted.prior(label).smoothed(self.smoothing.classes) for label in fitted.classes})
        if len(fitted.classes) > MOST_CLASSES_AS_LAWS:
            raise Unsolved("classifier.many_classes", limit=str(MOST_CLASSES_AS_LAWS))
        *others, last = fitted.classes
        law = self._law_in_class(feature, last)
        for label in reversed(others):
            law = Switch(compare(self.parameters[2], "==", exact(label)), self._law_in_class(feature, label), law)
        return law

    def _law_in_class(self, feature: Feature, label: Value) -> Distribution:
        if isinstance(feature, Numeric):
            mean, variance = feature.moments[label]
            return Normal(mean, variance=variance)
        if not isinstance(feature, Categorical):
            raise Invalid("classifier.text_only_given", column=feature.name)
        if not (feature.values and (feature.totals[label] or self.smoothing.features)):
            raise Undefined("classifier.no_cells", column=feature.name, label=cell_text(label))
        return Table({x: feature.estimate(x, label).smoothed(self.smoothing.features) for x in feature.values})

    def support(self, x: sp.Basic) -> sp.Basic:
        return self.ordinary.support(x)

    def density(self, x: sp.Basic) -> sp.Expr:
        return self.ordinary.density(x)

    def outcomes(self) -> Outcomes | None:
        return self.ordinary.outcomes()
