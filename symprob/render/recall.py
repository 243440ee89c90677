"""Cutting down the steps that an earlier question has shown word for word to the results that are needed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, takewhile

from symprob.derivation.formula import (
    Applied,
    CaseList,
    Formula,
    Listed,
    Product,
    Relation,
    Value,
    show,
)
from symprob.derivation.steps import Chain, Grid, Line, Role, Step, step
from symprob.render.displays import shortened_chain
from symprob.render.earlier_results import Recalled, is_law, is_moment, recalling_step
from symprob.render.result_names import names_in
from symprob.render.stated_results import (
    angles_introduced,
    bare_result,
    builds_on,
    conclusions_of,
    definitions_in,
    is_used,
    letters_introduced,
    lines_used,
    names_case,
    stands_alone,
    states_result,
    subject_of,
    used_part,
    wording_of,
)
from symprob.render.text import inline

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
                old.setdefault(wording_of(form), _OldStep(form, number, concludes=form is working[-1]))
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
    return _with_recalls_first(
        [said for place, said in enumerate(shown[:-1]) if not _is_idle(said, shown[place + 1 :])]
    )


def _is_idle(said: Step, later: Sequence[Step]) -> bool:
    """Whether it gives variables values at which nothing is worked out, since all of that is recalled."""
    if said.role is not Role.GIVEN_VALUES:
        return False
    worked = next(other for other in later if other.role is not Role.RECALLED)
    return worked is not later[0] and worked.words == {"variables": said.words["variables"]}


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
        if found := old.get(wording_of(said)):
            return found
        for unnamed in _briefer_forms(said) if len(said.lines) == 1 and is_law(said.lines[0]) else ():
            if found := old.get(wording_of(unnamed)):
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
    opening = steps[:1] if steps[1:] and steps[0].role is Role.NOTATION else []
    recalls: list[Step] = []
    others: list[Step] = []
    for said in steps[len(opening) :]:
        is_result = said.role is Role.RECALLED and said.lines and all(map(stands_alone, said.lines))
        # A result stays after the step that brings in one of its letters.
        is_free = is_result and said is not steps[-1] and letters_introduced(others).isdisjoint(names_in(said.formulas))
        (recalls if is_free else others).append(said)
    recalls.sort(key=lambda said: [word.value for word in said.words.values() if isinstance(word, Value)])
    return [*opening, *recalls, *others]


def _recalled(run: list[_OldStep], later: list[Step]) -> list[Step]:
    """What is shown of a run of old steps: its last result, others that later steps use, and any steps after it."""
    if (place := _place_of_proviso(run)) is not None:
        old, rest = run[place], _recalled(run[place + 1 :], later)
        lines = [old.said.words["region"]] if "region" in old.said.words else old.said.lines
        stated = step(_WITH_PROVISOS[old.said.role], *lines, number=old.number)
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
    return _from_last_result(run, later)


def _from_last_result(run: list[_OldStep], later: list[Step]) -> list[Step]:
    """The run's last result, after those before it that are still needed, and then the steps that state none."""
    # The table that follows a total holds the shares of it, which are a result too.
    shares = [place + 1 for place, old in enumerate(run) if old.said.role is Role.TABLE_TOTAL]
    ends = [place for place, old in enumerate(run) if states_result(old.said, old.concludes or place in shares)]
    if not ends:
        return [old.repeated for old in run]
    *before, last = run[: ends[-1] + 1]
    last = _only_shares(last) if ends[-1] in shares else last
    rest = [old.repeated for old in run[ends[-1] + 1 :]]
    after = [*rest, *later]
    if last.premise and not any(names_case(old.said) for old in before[-1:]):
        if not rest and _only_combines(later, last.said):
            before = [old for old in before if old.premise or builds_on(later[0], old.said)]
        # A premise further back may have served only the old step after it.
        return [*_recalled(before, [last.said, *after]), last.said, *rest]
    opened = [place for place, old in enumerate(before) if names_case(old.said) and not old.said.lines]
    if opened and not last.concludes:
        # The case may still be open after the run.
        return [*_recalled(run[: opened[-1]], later), run[opened[-1]].said, *_recalled(run[opened[-1] + 1 :], later)]
    # A count of outcomes repeats the size of its sample space.
    if rest and run[ends[-1] + 1].said.role is Role.FAVOURABLE and "Omega" in names_in(last.said.formulas):
        return [*_recalled(before, after), *rest]
    return [*_recalled_results(before, last, after), *rest]


def _only_shares(old: _OldStep) -> _OldStep:
    """The step with its table cut down to the values and their shares of the total, if those are columns."""
    match old.said.lines:
        case (Grid((_, *_, Applied()) as header, rows),):
            table = Grid((header[0], header[-1]), tuple((row[0], row[-1]) for row in rows))
            return replace(old, said=replace(old.said, lines=(table,)))
    return old


def _place_of_proviso(run: list[_OldStep]) -> int | None:
    """Where a run ends in a critical region, or else first has a law that needs its own sentence."""
    if run and run[-1].said.role is Role.CRITICAL_REGION:
        return len(run) - 1
    laws = _WITH_PROVISOS.keys() - {Role.CRITICAL_REGION}
    return next((place for place, old in enumerate(run) if old.said.role in laws), None)


def _with_range(old: _OldStep) -> Step | None:
    """The formula that a step has worked out for every value of a variable, without that working."""
    match old.said:
        case Step(lines=(Chain(_, (_, _, *_)) as line,), words={"support": support, **others}) if not others:
            return step("render.range_as_before", shortened_chain(line, 0), support=support, number=old.number)
    return None


def _recalled_results(before: list[_OldStep], last: _OldStep, later: list[Step]) -> list[Step]:
    """The conclusions of the last old step, after the results before it that the later steps use."""
    wanted = " ; ".join(map(wording_of, later))
    found_again = {inline(line.head) for said in later for line in said.lines if isinstance(line, Chain)}
    # What was found at other values of the symbols would be false here.
    lines = _results(takewhile(lambda old: old.said.role is not Role.SUPPOSITION, before))
    lines = [(n, line) for n, line in lines if not isinstance(line, Chain) or inline(line.head) not in found_again]
    conclusions = conclusions_of(last.said, wanted)
    used = lines_used([*(line for _, line in lines), *conclusions], wanted)
    results = [*((n, line) for n, line in lines if line in used), *((last.number, line) for line in conclusions)]
    # A letter that is defined in words cannot be recalled without them.
    notation = [old.said for old in before if old.said.role is Role.NOTATION and not states_result(old.said)]
    quoted = _quoted((number, used_part(line, wanted)) for number, line in _one_a_quantity(results))
    changes = [old.said for old in before if any(angle in wanted for angle in angles_introduced(old.said))]
    return [*notation, *quoted, *changes]


def _one_a_quantity(results: Sequence[tuple[int, Line]]) -> Iterable[tuple[int, Line]]:
    """Of the lines about one quantity the last, which has its value, unless a list of solutions has that."""
    solutions = (line.items for _, line in results if isinstance(line, Listed) and line.items[1:])
    solved = {subject_of(item) for items in solutions for item in items}
    kept = ((number, line) for number, line in results if isinstance(line, Chain) or subject_of(line) not in solved)
    return {subject_of(line): (number, line) for number, line in kept}.values()


def _results(run: Iterable[_OldStep]) -> list[tuple[int, Line]]:
    return [(old.number, line) for old in run if states_result(old.said) for line in old.said.lines]


def _quoted(results: Iterable[tuple[int, Line]]) -> list[Step]:
    runs = groupby(results, lambda result: result[0])
    return [recalling_step(dict.fromkeys(bare_result(line) for _, line in found), number) for number, found in runs]


def _only_combines(later: Sequence[Step], recalled: Step) -> bool:
    """Whether just one step is left before the question, and that starts from recalled moments."""
    moments = (line for line in recalled.lines if isinstance(line, Chain) and is_moment(line.head))
    return len(later) == 2 and any(is_used(line, wording_of(later[0])) for line in moments)


def _recalled_definitions(run: list[_OldStep], later: list[Step]) -> list[Step]:
    """What the letters of the later steps mean."""
    wanted = " ; ".join(wording_of(said) for said in later if said.role is not Role.RECALLED)
    return _quoted((n, each) for n, line in _results(run) for each in definitions_in(line) if is_used(each, wanted))
