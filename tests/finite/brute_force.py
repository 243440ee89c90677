"""Small random worksheets, each with every one of its outcomes listed by brute force. Nothing here uses symprob."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import pairwise
from math import comb, prod

from hypothesis import strategies as st

P = Fraction(2, 7)
"""The value of the symbol `p` in the listed outcomes."""
SIGNS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
MOST_OUTCOMES = 1500


@dataclass(frozen=True)
class Term:
    """An expression as it is typed, and its value in an outcome."""

    text: str
    value: Callable = field(repr=False)


@dataclass
class Model:
    """Declarations, the sequences that they declare with their lengths, and each outcome with its probability."""

    lines: list[str] = field(default_factory=list)
    lengths: dict[str, int] = field(default_factory=dict)
    outcomes: list = field(default_factory=lambda: [({}, Fraction(1))], init=False, repr=False)

    def extend(self, name, size, law):
        """Add a sequence; `law` gives the next term's weights from the terms so far and the outcome."""
        self.lengths[name] = size
        self.outcomes = [({**outcome, name: ()}, chance) for outcome, chance in self.outcomes]
        for _ in range(size):
            grown = []
            for outcome, chance in self.outcomes:
                weights = law(outcome[name], outcome)
                whole = sum(weights.values())
                for value, weight in weights.items():
                    if weight:
                        grown.append(({**outcome, name: (*outcome[name], value)}, chance * weight / whole))
            self.outcomes = grown

    def table(self, *terms, given=None):
        """The joint probabilities of the terms; empty if the condition is impossible."""
        found = {}
        for outcome, chance in self.outcomes:
            if given is None or given.value(outcome):
                key = tuple(term.value(outcome) for term in terms)
                found[key] = found.get(key, 0) + chance
        whole = sum(found.values())
        return {key: chance / whole for key, chance in found.items()}

    def mean(self, term, given=None):
        return sum(value * chance for (value,), chance in self.table(term, given=given).items())


def _size(draw, model, branching, most):
    room = MOST_OUTCOMES // len(model.outcomes)
    fitting = [size for size in range(1, most + 1) if branching**size <= room]
    return draw(st.sampled_from(fitting[::-1] or [1]))


def _dice(draw, model, name, chance):
    faces = draw(st.sampled_from([3, 2, 4, 7]))
    size = _size(draw, model, faces, 8)
    model.lines.append(f"{name}[1..{size}] ~ Die({faces})")
    model.extend(name, size, lambda terms, outcome: dict.fromkeys(range(1, faces + 1), 1))


def _loaded(draw, model, name, chance):
    values = draw(st.lists(st.sampled_from([-1, 0, 1, 2, 5, Fraction(1, 2)]), min_size=3, max_size=3, unique=True))
    size, (text, p) = _size(draw, model, 3, 6), chance
    model.lines.append(
        f"{name}[1..{size}] ~ {{{values[0]}: {text}/3, {values[1]}: 2*{text}/3, {values[2]}: 1 - {text}}}"
    )
    model.extend(name, size, lambda terms, outcome: dict(zip(values, (p / 3, 2 * p / 3, 1 - p), strict=True)))


def _urn(draw, model, name, chance):
    counts = draw(st.sampled_from([[1] * 6, [2, 2, 2], [3, 1, 2, 1], [4, 3], [1, 1, 2, 1, 1, 1], [1] * 4]))
    urn = dict(enumerate(counts, 1))
    size = _size(draw, model, min(len(counts), 3), min(sum(counts), 6))
    model.lines.append(f"{name}[1..{size}] ~ Draw({urn})")
    model.extend(name, size, lambda terms, outcome: {value: held - terms.count(value) for value, held in urn.items()})


def _chain(draw, model, name, chance):
    size, (text, p) = max(_size(draw, model, 2, 8), 2), chance
    model.lines.append(f"{name}[1] ~ Bernoulli(1/2)")
    model.lines.append(f"{name}[i] ~ Bernoulli(if {name}[i-1] = 1 then {text} else 3/4) for i in 2..{size}")

    def law(terms, outcome):
        heads = Fraction(1, 2) if not terms else p if terms[-1] == 1 else Fraction(3, 4)
        return {1: heads, 0: 1 - heads}

    model.extend(name, size, law)


def _children(draw, model, name, chance):
    parent, (text, p) = draw(st.sampled_from(sorted(model.lengths))), chance
    size = _size(draw, model, 3, model.lengths[parent])
    model.lines.append(f"{name}[i] ~ (if {parent}[i] > 1 then Die(2) else Binomial(2, {text})) for i in 1..{size}")
    binomial = {k: comb(2, k) * p**k * (1 - p) ** (2 - k) for k in range(3)}
    model.extend(name, size, lambda terms, outcome: {1: 1, 2: 1} if outcome[parent][len(terms)] > 1 else binomial)


def _refilled(draw, model, name, chance):
    """An urn whose contents depend on an earlier term."""
    model.lines.append(f"{name}[1..2] ~ Draw({{1: 1 + (A[1] > 1), 2: 2}})")
    model.extend(name, 2, lambda terms, outcome: {1: 1 + (outcome["A"][0] > 1) - terms.count(1), 2: 2 - terms.count(2)})


def _walk(draw, model, name, chance):
    steps = draw(st.sampled_from(sorted(model.lengths)))
    size = model.lengths[steps]
    model.lines.append(f"{name}[1] = {steps}[1]")
    if size > 1:
        model.lines.append(f"{name}[i] = max({name}[i-1] + {steps}[i] - 2, 0) for i in 2..{size}")

    def law(terms, outcome):
        step = outcome[steps][len(terms)]
        return {max(terms[-1] + step - 2, 0) if terms else step: 1}

    model.extend(name, size, law)


@st.composite
def models(draw, symbolic=False):
    model, chance = Model(["assume 0 < p < 1"] * symbolic), ("p", P) if symbolic else ("(2/5)", Fraction(2, 5))
    draw(st.sampled_from([_loaded, _chain] if symbolic else [_urn, _dice, _loaded, _chain]))(draw, model, "A", chance)
    if draw(st.booleans()):
        draw(st.sampled_from([_dice, _urn, _children, _walk, _refilled]))(draw, model, "B", chance)
    return model


FUNCTIONS = {"{}": lambda x: x, "({} mod 2)": lambda x: x % 2, "abs({} - 2)": lambda x: abs(x - 2)}


def _aggregates(text, terms, size, k, c):
    """Aggregates of a sequence that is typed as `text`; `k` is a place in it and `c` a constant."""
    return [
        Term(f"sum({text})", lambda o: sum(terms(o))),
        Term(f"distinct({text})", lambda o: len(set(terms(o)))),
        Term(f"count({text} = {c})", lambda o: terms(o).count(c)),
        Term(f"max({text})", lambda o: max(terms(o))),
        Term(f"min({text})", lambda o: min(terms(o))),
        Term(f"sorted({text})[{k}]", lambda o: sorted(terms(o))[k - 1]),
        Term(f"sum(highest({text}, {k}))", lambda o: sum(sorted(terms(o))[size - k :])),
        Term(f"sum(lowest({text}, {k}))", lambda o: sum(sorted(terms(o))[:k])),
        Term(f"mean({text})", lambda o: Fraction(sum(terms(o))) / size),
        Term(f"product({text})", lambda o: prod(terms(o))),
    ]


def _by_place(name, size, k):
    """Quantities that depend on the order of a whole sequence."""
    places = range(1, size)
    found = [
        Term(f"{name}[{k}]", lambda o: o[name][k - 1]),
        Term(f"count({name}[i] = i for i in 1..{size})", lambda o: sum(x == i for i, x in enumerate(o[name], 1))),
        Term(
            f"max(sum({name}[1..i]) - 2i for i in 1..{size})",
            lambda o: max(sum(o[name][: i + 1]) - 2 * i - 2 for i in range(size)),
        ),
    ]
    neighbours = [
        Term(
            f"count({name}[i] < {name}[i+1] for i in 1..{size - 1})",
            lambda o: sum(o[name][i - 1] < o[name][i] for i in places),
        ),
        Term(f"count({name}[i] = {name}[1] for i in 2..{size})", lambda o: o[name].count(o[name][0]) - 1),
        Term(
            f"count({name}[i] = max({name}[1..i]) for i in 2..{size})",
            lambda o: sum(o[name][i] == max(o[name][: i + 1]) for i in places),
        ),
        Term(
            f"any(sorted({name})[i] = sorted({name})[i+1] for i in 1..{size - 1})", lambda o: len(set(o[name])) < size
        ),
    ]
    gaps = Term(
        f"max(sorted({name})[i+1] - sorted({name})[i] for i in 1..{size - 1})",
        lambda o: max(b - a for a, b in pairwise(sorted(o[name]))),
    )
    return found + [*neighbours, gaps] * (size > 1)


@st.composite
def quantities(draw, model):
    name = draw(st.sampled_from(sorted(model.lengths)))
    length = model.lengths[name]
    low, high = sorted(draw(st.tuples(*[st.integers(1, length)] * 2))) if draw(st.booleans()) else (1, length)
    form = draw(st.sampled_from(list(FUNCTIONS)))
    # A part of a sequence keeps its numbers, but a sorted one is numbered from 1.
    text, size = form.format(f"{name}[{low}..{high}]"), high - low + 1

    def terms(outcome):
        return [FUNCTIONS[form](x) for x in outcome[name][low - 1 : high]]

    k, c = draw(st.integers(1, size)), draw(st.integers(0, 3))
    if draw(st.integers(0, 7)) == 7:
        every = [(name, i) for name, length in model.lengths.items() for i in range(length)]
        text = f"[{', '.join(f'{name}[{i + 1}]' for name, i in every)}]"
        return draw(st.sampled_from(_aggregates(text, lambda o: [o[n][i] for n, i in every], len(every), k, c)))
    return draw(st.sampled_from(_aggregates(text, terms, size, k, c) + _by_place(name, length, k)))


@st.composite
def comparisons(draw, model):
    left, sign = draw(quantities(model)), draw(st.sampled_from(list(SIGNS)))
    value = Fraction(draw(st.sampled_from(sorted(model.table(left))))[0])
    right = draw(st.one_of(st.just(Term(f"({value})", lambda o: value)), quantities(model)))
    return Term(f"({left.text} + 0 {sign} {right.text} + 0)", lambda o: SIGNS[sign](left.value(o), right.value(o)))


def both(first, second):
    return Term(f"({first.text} and {second.text})", lambda o: first.value(o) and second.value(o))


def either(first, second):
    return Term(f"({first.text} or {second.text})", lambda o: first.value(o) or second.value(o))


def opposite(event):
    return Term(f"(not {event.text})", lambda o: not event.value(o))


def events(model):
    simple = comparisons(model)
    return st.one_of(simple, st.builds(both, simple, simple), st.builds(either, simple, simple.map(opposite)))
