"""Cutting down the steps that an earlier question has shown word for word to the results that are needed."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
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
_WITH_PROVISOS = {
    Role.CRITICAL_REGION: "render.region_as_before",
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
            for form in (said, *_briefer_forms(said)):
                old.setdefault(_wording(form), _OldStep(form, number, concludes=form is working[-1]))
    matched = [_as_old(said, old, earlier) for said in steps]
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


def _briefer_forms(said: Step) -> Iterator[Step]:
    """What a step has shown too: a law without its formula or its letter, or a product without its cases."""
    yield from (replace(said, lines=(law,)) for law in said.lines[:-1] if is_law(law))
    match said.lines:
        case (Relation((_, quantity, family), ("=", "~")),):
            yield replace(said, lines=(Relation((quantity, family), ("~",)),))
        case (Chain(head, (Product() as factors, CaseList())),):
            yield replace(said, lines=(Chain(head, (factors,)),))


def _as_old(
    said: Step | Recalled, old: Mapping[str, _OldStep], earlier: Mapping[int, Sequence[Step]]
) -> Step | _OldStep:
    """The step as an earlier question has shown it, if one has. A law may have been given a letter since."""
    if isinstance(said, Recalled):
        return _OldStep(said.said, said.number, concludes=True, premise=said.needed)
    if any(found.said.rule == said.rule for found in old.values()):
        if found := old.get(_wording(said)):
            return found
        for unnamed in _briefer_forms(said) if len(said.lines) == 1 and is_law(said.lines[0]) else ():
            if found := old.get(_wording(unnamed)):
                return replace(found, said=said)
    return _earlier_likelihood(said, earlier) or said


def _earlier_likelihood(said: Step, earlier: Mapping[int, Sequence[Step]]) -> _OldStep | None:
    """The likelihood with its constant factor, if an earlier question found that and this step finds its kernel."""
    if said.role is not Role.LIKELIHOOD or not isinstance(line := said.lines[0], Relation):
        return None
    for number, old in ((number, old) for number, working in earlier.items() for old in working):
        match old:
            case Step(lines=(Chain(_, (*_, whole)),), role=Role.LIKELIHOOD):
                if _kernel(whole) == _kernel(line.sides[-1]) is not None:
                    return _OldStep(old, number, concludes=False)
    return None


def _kernel(likelihood: Formula) -> str | None:
    """A likelihood as it is printed without its constant factor."""
    if not isinstance(likelihood, Value):
        return None
    _, kernel = likelihood.value.as_independent(*likelihood.value.free_symbols, as_Add=False)
    return inline(replace(likelihood, value=kernel))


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
    if (place := _place_of_proviso(run)) is not None:
        old, rest = run[place], _recalled(run[place + 1 :], later)
        stated = step(_WITH_PROVISOS[old.said.role], *old.said.lines, number=old.number)
        users = [stated] if old.said.role is Role.CRITICAL_REGION else rest
        return [*_recalled_definitions(run[:place], [*users, *later]), stated, *rest]
    if tables := [place for place, old in enumerate(run) if old.premise and not old.said.lines]:
        # A joint table has in it the constants and the formulas from which it was found.
        before, table = [old for old in run[: tables[-1]] if old.premise], run[tables[-1]].said
        rest = _recalled(run[tables[-1] + 1 :], later)
        unread = rest and _only_combines(later, rest[-1])
        return [*_recalled(before, [*rest, *later]), *([] if unread else [table]), *rest]
    if run and (ranged := _with_range(run[-1])) and not any(names_case(old.said) for old in run[:-1]):
        return [*_recalled_definitions(run[:-1], [ranged, *later]), ranged]
    # The table that follows a total holds the shares of it, which are a result too.
    shares = [place + 1 for place, old in enumerate(run) if old.said.role is Role.TABLE_TOTAL]
    ends = [place for place, old in enumerate(run) if _states_result(old.said, old.concludes or place in shares)]
    if not ends:
        return [old.repeated for old in run]
    *before, last = run[: ends[-1] + 1]
    rest = [old.repeated for old in run[ends[-1] + 1 :]]
    if last.premise and not any(names_case(old.said) for old in before[-1:]):
        if not rest and _only_combines(later, last.said):
            before = [old for old in before if old.premise or builds_on(later[0], old.said)]
        # A premise further back may have served only the old step after it.
        return [*_recalled(before, [last.said, *rest, *later]), last.said, *rest]
    opened = [place for place, old in enumerate(before) if names_case(old.said) and not old.said.lines]
    if opened and not last.concludes:
        # The case may still be open after the run.
        return [*_recalled(run[: opened[-1]], later), run[opened[-1]].said, *_recalled(run[opened[-1] + 1 :], later)]
    # A count of outcomes repeats the size of its sample space.
    is_counted = rest and run[ends[-1] + 1].said.role is Role.FAVOURABLE and _subject(last.said.lines[-1]) == "|Ω|"
    after = [*rest, *later]
    return [*(_recalled(before, after) if is_counted else _recalled_results(before, last, after)), *rest]


def _place_of_proviso(run: list[_OldStep]) -> int | None:
    """Where a run ends in a critical region, or else first has a law that needs its own sentence."""
    roles = [old.said.role for old in run]
    if roles[-1:] == [Role.CRITICAL_REGION]:
        return len(run) - 1
    return next(
        (place for place, role in enumerate(roles) if role in _WITH_PROVISOS.keys() - {Role.CRITICAL_REGION}), None
    )


def _with_range(old: _OldStep) -> Step | None:
    """The formula that a step has worked out for every value of a variable, without that working."""
    match old.said:
        case Step(lines=(Chain(_, (_, _, *_)) as line,), words={"support": support, **others}) if not others:
            return step("render.range_as_before", shortened_chain(line, 0), support=support, number=old.number)
    return None


def _recalled_results(before: list[_OldStep], last: _OldStep, later: list[Step]) -> list[Step]:
    """The conclusions of the last old step, after the results before it that the later steps use."""
    wanted = " ; ".join(map(_wording, later))
    found_again = {inline(line.head) for said in later for line in said.lines if isinstance(line, Chain)}
    # What was found at other values of the symbols would be false here.
    lines = _results(takewhile(lambda old: old.said.role is not Role.SUPPOSITION, before))
    lines = [(n, line) for n, line in lines if not isinstance(line, Chain) or inline(line.head) not in found_again]
    conclusions = _conclusions(last.said, wanted)
    used = _used([*(line for _, line in lines), *conclusions], wanted)
    results = [*((n, line) for n, line in lines if line in used), *((last.number, line) for line in conclusions)]
    # Of the lines about one quantity, the last has its value, unless a list of solutions has it.
    solved = {
        _subject(item) for _, line in results if isinstance(line, Listed) and line.items[1:] for item in line.items
    }
    latest = {
        _subject(line): (n, line) for n, line in results if isinstance(line, Chain) or _subject(line) not in solved
    }
    return _quoted((number, _used_part(line, wanted)) for number, line in latest.values())


def _results(run: Iterable[_OldStep]) -> list[tuple[int, Line]]:
    return [(old.number, line) for old in run if _states_result(old.said) for line in old.said.lines]


def _quoted(results: Iterable[tuple[int, Line]]) -> list[Step]:
    runs = groupby(results, lambda result: result[0])
    return [recalling_step(dict.fromkeys(_result(line) for _, line in found), number) for number, found in runs]


def _only_combines(later: Sequence[Step], recalled: Step) -> bool:
    """Whether just one step is left before the question, and that starts from recalled moments."""
    moments = (line for line in recalled.lines if isinstance(line, Chain) and is_moment(line.head))
    return len(later) == 2 and any(_is_used(line, _wording(later[0])) for line in moments)


def _recalled_definitions(run: list[_OldStep], later: list[Step]) -> list[Step]:
    """What the letters of the later steps mean."""
    wanted = " ; ".join(_wording(said) for said in later if said.role is not Role.RECALLED)
    return _quoted((n, each) for n, line in _results(run) for each in _definitions(line) if _is_used(each, wanted))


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
    if all(map(_is_lettered_number, said.lines)) and (used := _used(said.lines, wanted)):
        return used
    return [*(line for line in before if (_is_used(line, wanted) if is_law(last) else _is_equation(line))), last]


def names_case(said: Step) -> bool:
    """Whether the step's sentence names the case in which its lines hold."""
    return not _CASE_WORDS.isdisjoint(said.words)


def _states_result(said: Step, concludes: bool = False) -> bool:
    """Whether the step's lines stand without its sentence. A table does so only if it `concludes` an answer."""
    if not said.lines or said.role in (Role.TABLE_TOTAL, Role.TO_BE_SOLVED, Role.TRUE_LAW):
        return False
    if names_case(said) and said.role is not Role.LIKELIHOOD:
        return False
    return _is_equation(said.lines[-1]) or (concludes and isinstance(said.lines[-1], Grid))


def _is_equation(line: Line) -> bool:
    match line:
        case Listed(items):
            return all(map(_is_equation, items))
        case Logic("comma", (formula, *_)):  # followed by its range
            return _is_equation(formula)
        case Relation((Applied() | Value() | Spelling() as subject, Value(sp.Interval())), ("in",)):
            return inline(subject).startswith("P(")
    return isinstance(line, Chain) or (isinstance(line, Relation) and line.signs[0] in _STATING_SIGNS)


def _subject(line: Line) -> str | Line:
    """What a line gives a value to, as printed; the line itself if there is no one such thing."""
    match line:
        case Chain(left) | Relation((left, _), ("=",)):
            return inline(left)
        case Listed((only,)):
            return _subject(only)
    return line


def _used(lines: Sequence[Line], text: str) -> list[Line]:
    """The lines that the text uses. The s in s² is no use of s, if s² has a line of its own."""
    subjects = [subject for line in lines if isinstance(subject := _subject(line), str)]

    def is_needed(line: Line) -> bool:
        own = _subject(line)
        may_define = not isinstance(own, str) or (len(own) == 1 and not _is_lettered_number(line))
        longer = [] if may_define else [other for other in subjects if str(own) in other and own != other]
        return _is_used(line, reduce(lambda rest, other: rest.replace(other, ";"), longer, text))

    return list(filter(is_needed, lines))


def _is_used(line: Line, text: str) -> bool:
    """Whether the line is an equation whose left side occurs in the text."""
    match line:
        case Listed(parts) | Logic("comma", parts):
            return any(_is_used(part, text) for part in parts)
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
    """Whether the line works out a number that later steps would call by its letter, such as n, s or s²."""
    match line:
        case Chain(Name() | Power(Name()), (*_, Numeral())) | Chain(Name("n")):
            return True
    return _is_sample_value(line)


def _without_working(item: Formula) -> Formula:
    if not isinstance(item, Relation) or not set(item.signs) <= {"=", "approx"}:
        return item
    return Relation((item.sides[0], item.sides[-1]), ("approx" if "approx" in item.signs else "=",))
