"""Cutting down the steps that an earlier question has shown word for word to the results that are needed."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import groupby, takewhile

import sympy as sp

from symprob.derivation.formula import (
    Applied,
    CaseList,
    Formula,
    Listed,
    Logic,
    Name,
    Negative,
    Numeral,
    Power,
    Product,
    Relation,
    Spelling,
    Value,
    show,
)
from symprob.derivation.steps import Chain, Grid, Line, Role, Step, step
from symprob.render.displays import shortened_chain
from symprob.render.earlier_results import Recalled, is_law, is_moment, recalling_step
from symprob.render.text import inline

# Words that name the case in which a step's lines hold.
_CASE_WORDS = {"case", "condition", "domain", "interval", "support"}
_STATING_SIGNS = ("=", "~", "approx", "|", "in_distribution", "in_probability")
_LAWS_WITH_PROVISOS = {
    Role.NULL_LAW: "render.null_law_before",
    Role.LIMIT_NULL_LAW: "render.limit_null_law_before",
    Role.LIMIT_LAW: "render.limit_law_before",
}


@dataclass(frozen=True)
class _OldStep:
    """A step that question `number` has shown, and whether it `concludes` that question's working.

    A `premise` is a result that the argument is known to use.
    """

    said: Step
    number: int
    concludes: bool
    premise: bool = False

    @property
    def repeated(self) -> Step:
        """The step where it is needed again, less any list of outcomes."""
        if self.said.role is not Role.FAVOURABLE:
            return self.said
        words = {name: self.said.words[name] for name in ("event", "count", "size")}
        return Step("render.listed_before", words={**words, "number": show(self.number)})


def with_results_recalled(
    steps: Sequence[Step | Recalled], earlier: Mapping[int, Sequence[Step]], question: Formula
) -> list[Step]:
    """The steps, with each run that `earlier` questions have shown cut down to the results that are needed."""
    rules = {said.rule for said in steps if isinstance(said, Step)}
    old: dict[str, _OldStep] = {}
    for number, working in earlier.items():
        for said in (said for said in working if said.rule in rules):
            old.setdefault(_wording(said), _OldStep(said, number, said is working[-1]))
            # A law that was named together with its formula is known by itself too.
            for law in filter(is_law, said.lines[:-1]):
                named = replace(said, lines=(law,))
                old.setdefault(_wording(named), _OldStep(named, number, concludes=False))
            match said.lines:
                # The law of a sum is known without the letter that the sum was given.
                case (Relation(_, ("=", "~")),):
                    unnamed = _without_letter(said)
                    old.setdefault(_wording(unnamed), _OldStep(unnamed, number, concludes=False))
                # A product of functions is known without the cases that it was multiplied out to.
                case (Chain(head, (Product() as factors, CaseList())),):
                    general = replace(said, lines=(Chain(head, (factors,)),))
                    old.setdefault(_wording(general), _OldStep(general, number, concludes=False))
    old_rules = {found.said.rule for found in old.values()}

    def as_old(said: Step | Recalled) -> Step | _OldStep:
        if isinstance(said, Recalled):
            return _OldStep(said.said, said.number, concludes=True, premise=said.needed)
        found = old.get(_wording(said), said) if said.rule in old_rules else said
        if found is said and said.rule in old_rules and (alike := old.get(_wording(_without_letter(said)))):
            return replace(alike, said=said)
        return _earlier_likelihood(said, earlier) or said if found is said else found

    matched = list(map(as_old, steps))
    matched = [found for found in matched if isinstance(found, Step) or found.said.role is not Role.REFERENCE]
    # An old step that is reached twice is recalled once.
    matched = list({id(found): found for found in matched}.values())
    # The question stands last, since a result that it names is needed too.
    shown = [step("", question)]
    # From the end, since what is needed depends on what comes after.
    for _, group in groupby(reversed(matched), type):
        run = list(group)[::-1]
        shown[:0] = [said for said in run if isinstance(said, Step)]
        shown[:0] = _recalled([found for found in run if isinstance(found, _OldStep)], shown)
    return _with_recalls_first(shown[:-1])


def _without_letter(said: Step) -> Step:
    """A step that gives a quantity a letter and a law, with only the law; any other as it is."""
    match said.lines:
        case (Relation((_, quantity, family), ("=", "~")),):
            return replace(said, lines=(Relation((quantity, family), ("~",)),))
    return said


def _earlier_likelihood(said: Step, earlier: Mapping[int, Sequence[Step]]) -> _OldStep | None:
    """The likelihood with its constant factor, if an earlier question found that and this step finds its kernel."""
    if said.role is not Role.LIKELIHOOD or not isinstance(line := said.lines[0], Relation):
        return None
    for number, working in earlier.items():
        for old in (old for old in working if old.role is Role.LIKELIHOOD and not old.lines[1:]):
            (whole,) = old.lines
            if isinstance(whole, Chain) and _kernel(whole.links[-1]) == _kernel(line.sides[-1]) is not None:
                return _OldStep(old, number, concludes=False)
    return None


def _kernel(likelihood: Formula) -> str | None:
    """A likelihood as it is printed without its constant factor."""
    if not isinstance(likelihood, Value):
        return None
    return inline(
        replace(likelihood, value=likelihood.value.as_independent(*likelihood.value.free_symbols, as_Add=False)[1])
    )


def _with_recalls_first(steps: list[Step]) -> list[Step]:
    """The recalled results in one place, question by question, unless some may hold only within a case."""
    if any(map(names_case, steps)):
        return steps
    recalls = [said for said in steps[:-1] if said.role is Role.RECALLED and said.lines]
    recalls = [said for said in recalls if all(map(_stands_alone, said.lines))]
    recalls.sort(key=lambda said: [word.value for word in said.words.values() if isinstance(word, Value)])
    others = [said for said in steps if not any(said is moved for moved in recalls)]
    # A recalled result may be about a letter that the first step brings in.
    opening = int(bool(others[1:]) and others[0].role is Role.NOTATION)
    return [*others[:opening], *recalls, *others[opening:]]


def _stands_alone(line: Line) -> bool:
    """Whether the line gives a letter, a law, a moment, or a number that is not a value of a function defined here."""
    match line:
        case Relation((Applied(Name("P")), _), ("=",)) | Relation(_, (*_, "~")):
            return True
        case Listed(items):
            return all(map(_stands_alone, items))
        case Chain(Applied(Name(index=Formula()))):
            return False
        case Chain(Applied(Name("E" | "Var" | "Cov")), (Value(),)) | Relation((Name() | Applied(Name("E")), _), ("=",)):
            return True
        case Chain(_, (Value(value),)) | Relation((_, Value(value))):
            return bool(value.is_number)
    return False


def _wording(said: Step) -> str:
    """What a step says. Equal steps may differ in their dummy variables, so they are compared as printed."""
    return " ; ".join((said.rule, *(text for text, _ in groupby(map(inline, said.formulas)))))


def _recalled(run: list[_OldStep], later: list[Step]) -> list[Step]:
    """What is shown of a run of old steps: its last result, others that later steps use, and any steps after it."""
    if run and run[-1].said.role is Role.CRITICAL_REGION:
        return _recalled_region(run, later)
    for place, old in enumerate(run):
        if old.said.role in _LAWS_WITH_PROVISOS:
            law = step(_LAWS_WITH_PROVISOS[old.said.role], *old.said.lines, number=old.number)
            rest = _recalled(run[place + 1 :], later)
            return [*_recalled_definitions(run[:place], [*rest, *later]), law, *rest]
    if tables := [place for place, old in enumerate(run) if old.premise and not old.said.lines]:
        # A joint table has in it the constants and the formulas from which it was found.
        before, table = [old for old in run[: tables[-1]] if old.premise], run[tables[-1]].said
        rest = _recalled(run[tables[-1] + 1 :], later)
        unread = rest and _only_combines(later, rest[-1])
        return [*_recalled(before, [*rest, *later]), *([] if unread else [table]), *rest]
    # The table that follows a total holds the shares of it, which are a result too.
    shares = [place + 1 for place, old in enumerate(run) if old.said.role is Role.TABLE_TOTAL]
    ends = [place for place, old in enumerate(run) if _states_result(old.said, old.concludes or place in shares)]
    if not ends:
        return [old.repeated for old in run]
    *before, last = run[: ends[-1] + 1]
    rest = [old.repeated for old in run[ends[-1] + 1 :]]
    if last.premise and not any(names_case(old.said) for old in before[-1:]):
        if not rest and _only_combines(later, last.said):
            wanted = _wording(later[0])
            before = [old for old in before if old.premise or any(_is_used(line, wanted) for line in old.said.lines)]
        # A premise further back may have served only the old step after it.
        return [*_recalled(before, [last.said, *rest, *later]), last.said, *rest]
    opened = [place for place, old in enumerate(before) if _opens_case(old.said)]
    if opened and not last.concludes:
        # The case may still be open after the run.
        return [*_recalled(run[: opened[-1]], later), run[opened[-1]].said, *_recalled(run[opened[-1] + 1 :], later)]
    wanted = " ; ".join(map(_wording, [*rest, *later]))
    if any(old.said.role is Role.SUPPOSITION for old in before):
        # What was found at other values of the symbols would be false here.
        before = [*takewhile(lambda old: old.said.role is not Role.SUPPOSITION, before)]
    lines = ((old.number, line) for old in before if _states_result(old.said) for line in old.said.lines)
    found_again = {inline(line.head) for said in later for line in said.lines if isinstance(line, Chain)}
    needed = ((n, line) for n, line in lines if not isinstance(line, Chain) or inline(line.head) not in found_again)
    results = [(number, line) for number, line in needed if _is_used(line, wanted)]
    results += [(last.number, line) for line in _conclusions(last.said, wanted)]
    # Of the lines about one quantity, the last has its value.
    results = list({_subject(line): (n, line) for n, line in results}.values())
    solved = {
        _left_side(item) for _, line in results if isinstance(line, Listed) and line.items[1:] for item in line.items
    }
    results = [(number, line) for number, line in results if _left_side(line) not in solved - {None}]
    recalls = (
        recalling_step(dict.fromkeys(_result(_used_part(line, wanted)) for _, line in found), number)
        for number, found in groupby(results, lambda result: result[0])
    )
    return [*recalls, *rest]


def _only_combines(later: Sequence[Step], recalled: Step) -> bool:
    """Whether just one step is left before the question, and that starts from recalled moments."""
    moments = (line for line in recalled.lines if isinstance(line, Chain) and is_moment(line.head))
    return len(later) == 2 and any(_is_used(line, _wording(later[0])) for line in moments)


def _recalled_region(run: list[_OldStep], later: list[Step]) -> list[Step]:
    """A critical region and what its letters mean, without the statistic's law, which holds only under the null."""
    *before, last = run
    region = step("render.region_as_before", *last.said.lines, number=last.number)
    return [*_recalled_definitions(before, [region, *later]), region]


def _recalled_definitions(run: list[_OldStep], later: list[Step]) -> list[Step]:
    """What the letters of the later steps mean."""
    wanted = " ; ".join(_wording(said) for said in later if said.role is not Role.RECALLED)
    lines = ((old.number, line) for old in run if _states_result(old.said) for line in old.said.lines)
    defined = [(n, each) for n, line in lines for each in _definitions(line) if _is_used(each, wanted)]
    runs = groupby(defined, lambda result: result[0])
    return [recalling_step((_result(line) for _, line in found), number) for number, found in runs]


def _definitions(line: Line) -> list[Line]:
    """The line, less any law that it states. A probability defines nothing."""
    if not isinstance(line, Relation):
        return [line]
    if is_law(line):
        end = line.signs.index("~")
        return [Relation(line.sides[: end + 1], line.signs[:end])] if line.signs[0] == "=" else []
    return [] if isinstance(line.sides[0], Applied) else [line]


def _conclusions(said: Step, wanted: str) -> list[Line]:
    """A step's equations and its last line. A law has its parameters in it, so their own lines may be spared."""
    *before, last = said.lines
    if all(map(_is_lettered_number, said.lines)) and (used := [line for line in said.lines if _is_used(line, wanted)]):
        # The s in s² is no use of s, if s² has a line of its own.
        squares = [square for line in used if isinstance(square := _subject(line), str) and square.endswith("²")]
        rest = reduce(lambda text, square: text.replace(square, ""), squares, wanted)
        return [line for line in used if _subject(line) in squares or _is_used(line, rest)]
    return [*(line for line in before if (_is_used(line, wanted) if is_law(last) else _is_equation(line))), last]


def names_case(said: Step) -> bool:
    """Whether the step's sentence names the case in which its lines hold."""
    return not _CASE_WORDS.isdisjoint(said.words)


def _opens_case(said: Step) -> bool:
    return not said.lines and names_case(said)


def _states_result(said: Step, concludes: bool = False) -> bool:
    """Whether the step's lines stand without its sentence. A table does so only if it `concludes` an answer."""
    if not said.lines or said.role in (Role.TABLE_TOTAL, Role.TO_BE_SOLVED, Role.TRUE_LAW):
        return False
    if names_case(said) and said.role is not Role.LIKELIHOOD:
        return False
    return _is_equation(said.lines[-1]) or (concludes and isinstance(said.lines[-1], Grid))


def _is_equation(line: Line) -> bool:
    if isinstance(line, Listed):
        return all(map(_is_equation, line.items))
    if isinstance(line, Logic) and line.connective == "comma":
        # A formula that is followed by its range.
        return _is_equation(line.operands[0])
    match line:
        case Relation((Applied() | Value() | Spelling() as subject, Value(sp.Interval())), ("in",)):
            return inline(subject).startswith("P(")
    return isinstance(line, Chain) or (isinstance(line, Relation) and line.signs[0] in _STATING_SIGNS)


def _left_side(line: Line) -> str | None:
    while isinstance(line, Listed) and len(line.items) == 1:
        line = line.items[0]
    return inline(line.sides[0]) if isinstance(line, Relation) and line.signs == ("=",) else None


def _subject(line: Line) -> str | Line:
    """What a line gives a value to, as printed; the line itself if there is no one such thing."""
    return inline(line.head) if isinstance(line, Chain) else _left_side(line) or line


def _is_used(line: Line, text: str) -> bool:
    """Whether the line is an equation whose left side occurs in the text."""
    if isinstance(line, Listed):
        return any(_is_used(item, text) for item in line.items)
    if isinstance(line, Logic) and line.connective == "comma":
        return any(_is_used(item, text) for item in line.operands)
    if not isinstance(line, Chain | Relation) or not _is_equation(line):
        return False
    left = line.head if isinstance(line, Chain) else line.sides[0]
    if isinstance(left, Applied) and isinstance(left.name, Name) and left.name.index and left.given is None:
        # A function such as f_X is used at whatever point.
        return f"{inline(left.name)}(" in text
    if isinstance(left, Power) and isinstance(left.base, Name) and left.base.accent == "hat":
        # The estimate of σ² is used wherever that of σ is.
        left = left.base
    # Factors such as E(X)E(Y) stand side by side, but a letter must not be part of a word.
    ending = "" if inline(left).endswith(")") else "(?![A-Za-z])"
    return bool(re.search(rf"(?<![A-Za-z]){re.escape(inline(left))}{ending}", text))


def builds_on(said: Step, earlier: Step) -> bool:
    """Whether a step has the name of something that an earlier one has found."""
    return any(_is_used(line, _wording(said)) for line in earlier.lines)


def _used_part(line: Line, text: str) -> Line:
    """A list of values that were worked out side by side, cut down to those that the text uses."""
    if isinstance(line, Listed) and any(isinstance(item, Relation) and item.signs[1:] for item in line.items):
        return replace(line, items=tuple(item for item in line.items if _is_used(item, text)) or line.items)
    return line


def _result(line: Line) -> Line:
    if isinstance(line, Listed):
        return replace(line, items=tuple(map(_without_working, line.items)))
    if isinstance(line, Logic) and line.connective == "comma":
        return replace(line, operands=tuple(map(_without_working, line.operands)))
    # A bare letter may have been defined by its chain's first link.
    is_letter = isinstance(line, Chain) and isinstance(line.head, Name) and not _is_sample_value(line)
    return shortened_chain(line, int(is_letter))


def _is_sample_value(line: Line) -> bool:
    """Whether the line works out a number whose name, such as x̄, b̂ or S_xx, says what it is."""
    match line:
        case Chain(Name() as head, (*_, Numeral() | Negative(Numeral()) | Value(sp.Rational()))):
            return head.accent in ("bar", "hat") or (head.name == "S" and isinstance(head.index, Name))
    return False


def _is_lettered_number(line: Line) -> bool:
    """Whether the line works out a number that later steps would call by its letter, such as s or s²."""
    match line:
        case Chain(Name() | Power(Name()), (*_, Numeral())):
            return True
    return _is_sample_value(line)


def _without_working(item: Formula) -> Formula:
    if not isinstance(item, Relation) or not set(item.signs) <= {"=", "approx"}:
        return item
    return Relation((item.sides[0], item.sides[-1]), ("approx" if "approx" in item.signs else "=",))
