"""The verdict of a check (proved, agrees numerically, undecided or refuted), and how verdicts combine."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import sympy as sp

from symprob.checking.floats.arrays import Uncertified
from symprob.checking.floats.inert_numbers import InertNumber
from symprob.derivation.formula import Numeral, assignments
from symprob.derivation.steps import Step
from symprob.errors import SymprobError, Unsolved

Status = Literal["refuted", "undecided", "agrees numerically", "proved"]


class NothingFits(Unsolved):
    """No outcome that the checker met fits the evidence."""

    def __init__(self) -> None:
        super().__init__("checking.impossible")


class TooCoarse(SymprobError):
    """An estimate's margin, which is `relative` to its value, could hide an error."""

    def __init__(self, found: Numeral, margin: float, relative: float) -> None:
        super().__init__("checking.too_coarse", found=found, margin=Numeral(f"{margin:.1g}"))
        self.relative = relative


class HasAnswer(SymprobError):
    """The checker found an answer to a question that was said to have none."""

    def __init__(self) -> None:
        super().__init__("checking.has_answer")


@dataclass(frozen=True, repr=False)
class Verdict:
    """A status with its reason, and the `step` at fault if one is. It is true if the answer is proved or agrees.

    `margin` is the relative error that the test could have missed: 0 in exact arithmetic, None if it has no measure.
    """

    status: Status
    reason: SymprobError
    margin: float | None = None
    step: Step | None = None

    def message(self, lang: str = "en") -> str:
        """How the answer was tested, and what came of it."""
        if not (self and self.margin):
            return self.reason.message(lang)
        return SymprobError("checking.within", reason=self.reason, margin=Numeral(f"{self.margin:.1g}")).message(lang)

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


def rounded_numeral(number: float) -> Numeral:
    return Numeral(f"{number:.6g}", rounded=True)


def _displayable(words: Mapping[str, Any]) -> dict[str, Any]:
    """The words of a sentence, without the marks that only say how the checker is to evaluate a constant."""

    def unmarked(word: sp.Basic) -> sp.Basic:
        with sp.evaluate(False):
            return word.xreplace({node: node.args[0] for node in word.atoms(InertNumber, Uncertified)})

    return {name: unmarked(word) if isinstance(word, sp.Basic) else word for name, word in words.items()}


def proved(key: str) -> Verdict:
    return Verdict("proved", SymprobError(key), 0.0)


def agrees(key: str, margin: float | None, /, **words: object) -> Verdict:
    return Verdict("agrees numerically", SymprobError(key, **words), None if margin is None else float(margin))


def refuted(key: str, /, **words: object) -> Verdict:
    return Verdict("refuted", SymprobError(key, **_displayable(words)))


def undecided(key: str, /, **words: object) -> Verdict:
    return Verdict("undecided", SymprobError(key, **_displayable(words)))


def _strength(verdict: Verdict) -> tuple[int, float]:
    return get_args(Status).index(verdict.status), -(verdict.margin or 0)


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """The verdict with the lowest status and, among those, the widest margin."""
    return min(verdicts, key=_strength)


def joint_verdict(verdicts: Iterable[Verdict]) -> Verdict:
    """The verdict on a claim with several parts."""
    first, *others = verdicts
    found = worst([first, *others])
    # The figure that one test found would be taken for the answer.
    return agrees("checking.by_tests", found.margin) if others and found and "found" in found.reason.words else found
