"""The working for an event that only a few short paths bring about: each path, and the sum of their probabilities."""

from collections.abc import Iterator
from functools import cache

import sympy as sp

from symprob.derivation.formula import Formula, Name, listed, phrase, product, relation, show, total
from symprob.derivation.steps import Step, chain, grid, step
from symprob.inference.chains.states.tracks import Track
from symprob.inference.chains.states.transitions import SETTLED, State, Transitions
from symprob.inference.chains.working.state_names import StateNames, is_product_of_indicators
from symprob.inference.finite.engine.weights import lowest_terms
from symprob.thresholds.chains import MOST_PATHS_LISTED, MOST_STEPS_SHOWN

Path = tuple[tuple[sp.Basic, sp.Expr], ...]
"""The terms of a sequence in turn, each with its probability given those before it."""


def path_steps(words: StateNames, value: sp.Expr) -> Iterator[Step]:
    """No steps unless the question is an event, and the paths of one sequence settle it."""
    transitions = words.transitions
    (start, factor), *others = transitions.start().items()
    if others or factor != 1 or start == SETTLED or not is_product_of_indicators(start.product):
        return
    sequences = [track for track in transitions.needs(start.product).tracks if isinstance(track.name, Name)]
    drawn = [track for track in sequences if track.before is sp.nan and len(track.moves) > 1] or sequences[:1]
    if not drawn or not words.is_event or not (paths := _favourable_paths(transitions, drawn[-1], start)):
        return
    track = drawn[-1]
    is_dependent = any(move.inputs for move in track.moves)
    factors = [[chance for _, chance in (path[1:] if path[0][1] == 1 and path[1:] else path)] for path in paths]
    chances = [lowest_terms(sp.Mul(*some)) for some in factors]
    written = [_written_path(path, is_dependent=is_dependent) for path in paths]
    assert isinstance(track.name, Name)
    first = Name(track.name.name, show(track.first))
    if paths[1:]:
        rows = zip(written, map(_written_product, factors), strict=True)
        table = grid([phrase("chains.path"), phrase("chains.probability")], rows)
        yield step("chains.paths" if is_dependent else "chains.independent_paths", table, first=first)
        added = show(len(paths)) * chances[0] if len(set(chances)) == 1 else total(chances)
        yield step("chains.paths_added", chain(words.head, added, value))
    else:
        line = chain(words.head, _written_product(factors[0]), value)
        yield step("chains.one_path" if is_dependent else "chains.independent_path", line, path=written[0], first=first)


def _written_product(factors: list[sp.Expr]) -> Formula:
    return show(factors[0]) ** len(factors) if factors[2:] and len(set(factors)) == 1 else product(factors)


def _written_path(path: Path, *, is_dependent: bool) -> Formula:
    first, *later = (term for term, _ in path)
    if is_dependent and later:
        return relation(first, *(part for term in later for part in ("to", term)))
    return listed([first, *later], "()" if later else "")


def _favourable_paths(transitions: Transitions, track: Track, start: State) -> list[Path] | None:
    """Each as far as the step that makes the event sure. None if they are many or long, or if more than they matter."""

    @cache
    def onward(time: int, state: State) -> list[Path] | None:
        if state == SETTLED:
            return [()]
        if track not in transitions.memory_of(state) or time > track.first + MOST_STEPS_SHOWN:
            return None
        chances, paths = transitions.next_terms(time, state, track), list[Path]()
        for term in sp.ordered(chances):
            for after, factor in transitions.row(time, state, ((track, term),)).items():
                if factor != chances[term] or (rests := onward(time + 1, after)) is None:
                    return None
                paths += rests if time < track.first else [((term, factor), *rest) for rest in rests]
        return paths if len(paths) <= MOST_PATHS_LISTED else None

    return onward(transitions.question.origin + 1, start)
