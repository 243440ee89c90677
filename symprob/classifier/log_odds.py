"""The weight of evidence: what each observation adds to the log odds of the most probable class against the next."""

from collections import Counter
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

import sympy as sp

from symprob.classifier.features import Presence, Words
from symprob.classifier.fitted import FeatureValues, Fitted, Score, Smoothing
from symprob.derivation.figures import Bars
from symprob.derivation.formula import Formula, Numeral, phrase, show
from symprob.derivation.steps import Step, grid, step
from symprob.exact.digits import decimal
from symprob.tables.cell_values import Value
from symprob.thresholds.classifier import MOST_RANKED_OBSERVATIONS


class Observation(NamedTuple):
    """A feature's value or a text's word, with its likelihood in each of two classes."""

    written: Formula
    likelihoods: tuple[Score, ...]

    @property
    def weight(self) -> sp.Expr:
        return self.likelihoods[0].log_ratio_to(self.likelihoods[1])


def observations(
    fitted: Fitted, case: FeatureValues, events: Mapping[str, Formula], labels: list[Value], added: Smoothing
) -> Iterator[Observation]:
    """The parts of a case, whose likelihoods multiply to its own. `events` writes each feature's value."""
    for name, observed in case.items():
        feature = fitted.features[name]
        if not isinstance(feature, Words):
            yield Observation(events[name], tuple(fitted.likelihood({name: observed}, c, added) for c in labels))
            continue
        known = Counter(word for word in observed if word in feature.vocabulary)
        for word, times in known.items():
            power = 1 if isinstance(feature, Presence) else times
            written = phrase("classifier.repeated_word", word=word, times=power) if power > 1 else show(word)
            yield Observation(
                written, tuple(Score.of({feature.estimate(word, c): power}, added.features) for c in labels)
            )
        if isinstance(feature, Presence) and len(known) < len(feature.values):
            absent = tuple(Score.of(feature.absent_factors(known, c), added.features) for c in labels)
            yield Observation(phrase("classifier.absent_words", column=name), absent)


def _together(written: Formula, parts: list[Observation]) -> Observation:
    columns = zip(*(part.likelihoods for part in parts), strict=True)
    return Observation(written, tuple(map(Score.product, columns)))


def _write_weight(weight: sp.Expr) -> Formula:
    if weight in (0, sp.oo):
        return show(weight)
    digits = decimal(weight, 4)
    size = Numeral(digits.removeprefix("-"), rounded=True)
    return -size if digits.startswith("-") else size


def ranking_step(parts: list[Observation], priors: tuple[Score, ...], best: Formula, rival: Formula) -> Step:
    """The observations by the size of their weights, as a table that adds up to the log odds, and as a chart."""
    ranked = sorted(parts, key=lambda part: -abs(Decimal(decimal(part.weight, 17))))
    shown = ranked if len(ranked) <= MOST_RANKED_OBSERVATIONS + 1 else ranked[:MOST_RANKED_OBSERVATIONS]
    others, prior = ranked[len(shown) :], Observation(phrase("classifier.prior_odds"), priors)
    below = [_together(phrase("classifier.other_observations", count=len(others)), others)] if others else []
    below += [prior, _together(phrase("classifier.posterior_odds"), [*parts, prior])]
    ranks = [*range(1, len(shown) + 1), *[Numeral("")] * len(below)]
    rows = [(rank, p.written, _write_weight(p.weight)) for rank, p in zip(ranks, [*shown, *below], strict=True)]
    weight = phrase("classifier.weight")
    lines: list[Any] = [grid([phrase("classifier.rank"), phrase("classifier.observation"), weight], rows)]
    bars = [(sp.Integer(rank), part.weight) for rank, part in enumerate(shown, 1) if part.weight != sp.oo]
    if len(bars) > 1 and any(height != 0 for _, height in bars):
        lines.append(Bars(weight, tuple(bars)))
    return step("classifier.ranked", *lines, best=best, rival=rival)
