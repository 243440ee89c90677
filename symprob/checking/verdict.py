"""What a check finds."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

from symprob.derivation.formula import Formula, listed, relation
from symprob.derivation.steps import Step
from symprob.errors import SymprobError

Status = Literal["refuted", "undecided", "agrees numerically", "proved"]


@dataclass(frozen=True, repr=False)
class Verdict:
    """A status with its reason, and the `step` at fault if one is. It is true if the answer is proved or agrees."""

    status: Status
    reason: SymprobError
    step: Step | None = None

    def message(self, lang: str = "en") -> str:
        """How the answer was tested, and what came of it."""
        return self.reason.message(lang)

    def unproved(self) -> "Verdict":
        """The verdict on a general claim, of which this one tested an instance."""
        return replace(self, status="agrees numerically") if self else self

    def at(self, point: Mapping[Any, Any]) -> "Verdict":
        """The verdict, saying at which values of the symbols it was reached."""
        if not point or self.status == "undecided":
            return self
        return replace(self, reason=SymprobError("checking.at", reason=self.reason, point=assignments(point)))

    def __bool__(self) -> bool:
        return self.status in ("proved", "agrees numerically")

    def __repr__(self) -> str:
        return f"{self.status}: {self.message()}"


def assignments(point: Mapping[Any, Any]) -> Formula:
    return listed(relation(symbol, "=", point[symbol]) for symbol in sorted(point, key=str))


def proved(key: str, /, **words: object) -> Verdict:
    return Verdict("proved", SymprobError(key, **words))


def agrees(key: str, /, **words: object) -> Verdict:
    return Verdict("agrees numerically", SymprobError(key, **words))


def refuted(key: str, /, **words: object) -> Verdict:
    return Verdict("refuted", SymprobError(key, **words))


def undecided(key: str, /, **words: object) -> Verdict:
    return Verdict("undecided", SymprobError(key, **words))


def weakest(verdicts: Iterable[Verdict]) -> Verdict:
    """The verdict on several claims together."""
    worst, *others = sorted(verdicts, key=lambda verdict: get_args(Status).index(verdict.status))
    # The figure that one test found would be taken for the answer.
    return agrees("checking.by_tests") if others and worst and "found" in worst.reason.words else worst
