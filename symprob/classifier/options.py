"""The classifier's options, checked and in one form."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import sympy as sp

from symprob.errors import Invalid
from symprob.exact.numbers import exact
from symprob.tables.cell_values import MISSING, Number, Value, cell_text, cell_value, int_or_fraction, is_missing_marker
from symprob.thresholds.classifier import LONGEST_SMOOTHING_TEXT

KINDS = ("categorical", "numeric", "words", "presence")
Tokenizer = Callable[[str], Iterable[str]]


@dataclass(frozen=True)
class FitOptions:
    """The options of `NaiveBayes`. `kinds` holds each declared column's kind, or `ignore`."""

    smoothing: sp.Expr
    prior_smoothing: sp.Expr
    kinds: Mapping[str, str]
    weight: str | None
    ddof: int
    missing: frozenset[Value]
    unseen: str
    case: str | None
    tokenizer: Tokenizer | None
    priors: Mapping[Value, Number] | None
    var_smoothing: Number

    def is_missing(self, value: Any) -> bool:
        return value is None or value in self.missing

    def is_missing_number(self, value: Any) -> bool:
        """Whether a cell of a numeric column is skipped."""
        return self.is_missing(value) or is_missing_marker(value, self.missing)


def read_options(
    smoothing: Any,
    prior_smoothing: Any,
    columns: Mapping[str, Any],
    weight: Any,
    ddof: Any,
    missing: Any,
    unseen: Any,
    case: Any,
    tokenizer: Any,
    priors: Any,
    var_smoothing: Any,
) -> FitOptions:
    """`FitOptions` from the arguments that a user gives; `columns` holds the names listed under each kind."""
    kinds: dict[str, str] = {}
    for kind, names in columns.items():
        for name in map(cell_text, _as_list(names)):
            if kinds.setdefault(name, kind) != kind:
                raise Invalid("classifier.two_roles", column=name, first=kinds[name], second=kind)
    if tokenizer is not None and not callable(tokenizer):
        raise Invalid("classifier.bad_tokenizer")
    exact_ddof = _read_amount("ddof", ddof)
    if not exact_ddof.is_Integer:
        raise Invalid("classifier.bad_ddof", value=str(ddof))
    if priors is not None:
        if prior_smoothing is not None and _read_amount("prior_smoothing", prior_smoothing) != 0:
            raise Invalid("classifier.priors_and_smoothing")
        priors, prior_smoothing = _read_priors(priors), 0
    markers = map(cell_value, _as_list(MISSING if missing is None else missing))
    return FitOptions(
        _read_amount("smoothing", smoothing),
        _read_amount("prior_smoothing", smoothing if prior_smoothing is None else prior_smoothing),
        kinds,
        None if weight is None else cell_text(weight),
        int(exact_ddof),
        frozenset(marker for marker in markers if marker is not None),
        _one_of("unseen", unseen, ("error", "ignore")),
        None if case in (None, "ask") else _one_of("case", case, ("fold", "keep")),
        tokenizer,
        priors,
        _read_number("var_smoothing", var_smoothing),
    )


def _read_priors(given: Any) -> dict[Value, Number]:
    """Each class's fixed probability, from a mapping or from text such as `ham=0.9,spam=0.1`."""
    if isinstance(given, str):
        pairs = [part.rpartition("=")[::2] for part in given.split(",")]
    else:
        pairs = list(given.items()) if hasattr(given, "items") else []
    labelled = ((cell_value(name), chance) for name, chance in pairs)
    priors = {label: _read_number("priors", chance) for label, chance in labelled if label is not None}
    if len(priors) < len(pairs) or sum(priors.values()) != 1 or not all(priors.values()):
        raise Invalid("classifier.bad_priors")
    return priors


def _read_number(option: str, given: Any) -> Number:
    amount = _read_amount(option, given)
    if not amount.is_Rational:
        raise Invalid("classifier.bad_number", option=option, value=str(amount))
    return int_or_fraction(Fraction(amount.p, amount.q))


def _as_list(items: Any) -> list[Any]:
    if items is None:
        return []
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def _one_of(option: str, value: Any, allowed: tuple[str, str]) -> str:
    if not isinstance(value, str) or value not in allowed:
        raise Invalid("classifier.bad_choice", option=option, value=str(value), first=allowed[0], second=allowed[1])
    return value


def _read_amount(option: str, given: Any) -> sp.Expr:
    """A symbol or a rational that is not negative, given as itself or as text such as `1/2`."""
    if not isinstance(given, str):
        value = None if given is None or hasattr(given, "is_random") else exact(given, data=True)
    elif len(given) > LONGEST_SMOOTHING_TEXT:
        value = None
    elif given.isidentifier():
        value = sp.Symbol(given)
    else:
        top, slash, bottom = (cell_value(part) for part in given.partition("/"))
        numbers = isinstance(top, int | Fraction) and (not slash or (isinstance(bottom, int) and bottom))
        value = exact(top) / (bottom or 1) if numbers else None
    if not (type(value) is sp.Symbol or (isinstance(value, sp.Rational) and value >= 0)):
        raise Invalid("classifier.bad_amount", option=option, value=str(getattr(given, "expression", given))[:60])
    return value
