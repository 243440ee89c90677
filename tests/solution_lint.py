"""Faults that a program can see in the text of an English solution."""

import re
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import accumulate, pairwise
from math import gcd, inf

_CLUMSY = {
    "a factor 0 or 1 run into the next": r"(?<![\w.^/_⁻…])[01](?:[a-zα-ω√](?![a-z])|\()",
    "terms that cancel": r"− ([1-9]\d*) \+ \1(?=$|\)| [=≈+−])",
    "a zero numerator as a term": r"= 0/\d+ \+ \d+/\d+(?=$| =)",
    # An observation of 1 may be put into a sum of logarithms, or of their squared deviations.
    "the logarithm of 1": r"ln 1(?![\w./…]| \+ ln| − [\d.]+\)²)",
    "a split root": r"/\(\d*√(?:π|\(\d+π\)) √",
    "an exponent multiplied out": r"(?:e\^|exp)\((\d+)[a-zα-ω] − \1[a-zα-ω]?\)",
}
# A fraction that is no exponent, and no part of a longer quotient or product.
_FRACTION = re.compile(r"(?<![\w.^/√!)])(?<!\^\()(\d+)/(\d+)(?![\w./!^⁻(])")
_UNIT = re.compile(r"(?<![\w./^])1(?= [·×] |/\w+ [·×] )|(?<=[·×] )1(?=/|$| [^·×])|/1(?![\w.])")
# A mean with its argument or the start of that, a power of a bracket, a number or a character.
_TOKEN = re.compile(r"(?:E|Var)\((?:[^()]*\)|\S)|\([^()]*\)[²³^]|[\d.]+|[^\s·×()]")
_NAMED_VALUE = re.compile(r"(?:P|E|Var)\(")
_DECIMAL = re.compile(r"(?<![\w.])\d+\.\d+(?![\d…%])")
_NUMBER = r"−?\d+(?:[./]\d+)?"
_BOUNDS = re.compile(rf"(?:({_NUMBER}) ([<≤]) )?([^\W\d]\w*)(?: ([<≤>≥=]) ({_NUMBER}))?")
_CASE = re.compile(r"([⎧⎪⎨⎩]) .*?(?:   if (.+)|   (otherwise))$")
_BINDING = re.compile(r"[∑∏]_\{?([a-z]′?)(?=[= ])")
# A capital that names no function and is no part of a word.
_CAPITAL = re.compile(r"(?<![^\W\d])(?<!\|)([A-Z])(?![^\W\d₀-₉]|[(′″⁻_²:]|[₀-₉]+\()")


@dataclass
class _Step:
    sentence: str
    displays: list[str] = field(default_factory=list)


def faults(solution):
    """Each fault in a problem's solution, as its kind and the text that shows it."""
    found = []
    introduced = _capitals(" ".join(re.findall(r"(?m)^\S.*(?:\n {2,5}(?![\d ]|Answer).*)*", solution)))
    for question in re.split(r"(?m)^(?=Question \d+\.)", solution)[1:]:
        steps = _steps(question)
        found += _repeated_lines(steps)
        for said in steps:
            introduced |= _introduced_by(said)
        for said in steps:
            found += [*_missing_lines(said), *_faulty_cases(said.displays)]
            for display in _outside_tables(said.displays):
                found += _rearranged_links(display)
                found += _faults_of_formula(" ".join(display.split()), introduced)
    return found


def _steps(question):
    """The numbered steps and the answer, each display with its continuation lines."""
    steps = []
    for line in question.splitlines():
        text, indent = line.strip(), len(line) - len(line.lstrip())
        if opening := re.match(r"  (?:\d+|Answer)\.(.*)", line):
            steps.append(_Step(opening[1].strip()))
        elif not (steps and text and indent):
            continue
        elif indent in (5, 6) and not steps[-1].displays:
            steps[-1].sentence += f" {text}"
        elif indent in (4, 8) or not steps[-1].displays:
            steps[-1].displays.append(text)
        else:
            steps[-1].displays[-1] += f"\n{text}"
    return steps


def _outside_tables(displays):
    """The displays before the header of the first table."""
    rule = next((place for place, display in enumerate(displays) if "──" in display), len(displays) + 1)
    return displays[: max(rule - 1, 0)]


def _repeated_lines(steps):
    lines = []
    # An answer says again what the last step found, and two cases may have the same result.
    for said in steps[:-1]:
        lines += ["", *said.displays] if re.match(r"(For|If|When|At|On) ", said.sentence) else said.displays or [""]
    return [("a repeated line", line) for line, after in pairwise(lines) if line == after and " = " in line]


def _rearranged_links(display):
    """A link with the letters, numbers and signs of the one before it, apart from order, brackets and a factor 1.

    One that puts values in the places of probabilities or moments may be tidied by the next.
    """
    values = re.sub(r"(?m)[⎧⎪⎨⎩]|   (if .*|otherwise)$", "", display)
    _, *links = _links(" ".join(values.split()))
    for before, link, after in zip(["", *links], links, links[1:], strict=False):
        is_substituted = _NAMED_VALUE.search(before) and not _NAMED_VALUE.search(link)
        if not is_substituted and _tokens(link) == _tokens(after) and re.search("[a-zα-ω]", link):
            yield "a link that only rearranges the last", f"{link} = {after}"


def _tokens(link):
    """Those before, between and after its sums and integrals, since taking a factor out of one is a step."""
    return [sorted(_TOKEN.findall(part)) for part in re.split("[∑∫]", _UNIT.sub("", link))]


def _links(chain):
    """The parts between the signs of equality that are outside all brackets, as far as the first such comma."""
    depths = list(accumulate((character in "([{") - (character in ")]}") for character in chain))
    stop = next((comma.start() for comma in re.finditer(", ", chain) if depths[comma.start()] == 0), len(chain))
    signs = [sign.start() for sign in re.finditer(" = ", chain[:stop]) if depths[sign.start()] == 0]
    return [chain[start + 3 : end] for start, end in pairwise([-3, *signs, stop])]


def _missing_lines(said):
    if not said.displays and (not said.sentence or said.sentence.endswith((":", ","))):
        yield "an empty step", said.sentence
    promised = re.search(r"(\d+) (?:parts|cases|terms|outcomes):$", said.sentence)
    shown = " ".join(said.displays)
    if promised and 1 < len(said.displays) < int(promised[1]) and "…" not in shown and "⋯" not in shown:
        yield "a list cut short", said.sentence


def _faulty_cases(displays):
    for display in displays:
        earlier = []
        for brace, condition, otherwise in (row.groups() for row in map(_CASE.search, display.split("\n")) if row):
            earlier = [] if brace == "⎧" else earlier
            parts = [_interval(part) for part in re.split(", | and ", condition or "")]
            if any(part and part[1] > part[2] for part in parts) or re.search(
                r"(?<!\S)(\S+) ≤ \w ≤ \1$", condition or ""
            ):
                yield "an impossible case", condition
            if any(_is_within(a, b) or _is_within(b, a) for a, b in pairwise(parts)):
                yield "an impossible case", condition
            if any(old in ("otherwise", condition) or _is_within(parts[0], _interval(old)) for old in earlier):
                yield "an unreachable case", condition or otherwise
            earlier.append(condition or otherwise)


def _interval(condition):
    """A letter with its least and greatest values; an end's second entry moves it inwards if it is left out."""
    if not (found := _BOUNDS.fullmatch(condition)):
        return None
    start, start_sign, letter, sign, end = found.groups()
    low = (Fraction(start.replace("−", "-")), int(start_sign == "<")) if start else (-inf, 0)
    bound = (Fraction(end.replace("−", "-")), {"<": -1, ">": 1}.get(sign, 0)) if end else (inf, 0)
    if sign in (">", "≥"):
        return letter, bound, (inf, 0)
    return letter, bound if sign == "=" else low, bound


def _is_within(inner, outer):
    return bool(inner and outer) and inner[0] == outer[0] and outer[1] <= inner[1] and inner[2] <= outer[2]


def _capitals(text):
    return set(re.findall(r"(?<![A-Za-z])[A-Z](?![a-z])", text))


def _introduced_by(said):
    """The capitals that a step's sentence names, and those that its lines define."""
    lines = re.sub(r"∑_\{.*?\}", "∑", "\n".join(said.displays))
    left_sides = re.findall(r"(?m)(?:^|, )([^=~\n]{1,12}|[^=~\n]+(?=~))[=~]", lines)
    return _capitals(" ".join([said.sentence, *(side for side in left_sides if not re.match(r"\w+\(", side))]))


def _faults_of_formula(formula, introduced):
    yield from ((kind, formula) for kind, pattern in _CLUMSY.items() if re.search(pattern, formula))
    # A conversion, such as 3/8 = 0.375, has its two forms on different sides.
    if any(map(_has_two_forms, re.split(" [=≈⇒] ", formula))):
        yield "one number in two forms", formula
    if re.search("[=~]", formula):
        strangers = set(_CAPITAL.findall(formula)) - introduced
        yield from (("a symbol never introduced", f"{letter} in {formula}") for letter in sorted(strangers))
    for binding in _BINDING.finditer(formula):
        if binding[1] in _BINDING.findall(_scope(formula[binding.start() + 1 :])):
            yield "an index bound twice", formula


def _has_two_forms(side):
    fractions = {
        Fraction(int(p), int(q)) for p, q in _FRACTION.findall(side) if int(q) > 1 and gcd(int(p), int(q)) == 1
    }
    # The normal table is read in decimals in any problem.
    return "Φ(" not in side and not fractions.isdisjoint(map(Fraction, _DECIMAL.findall(side)))


def _scope(text):
    """The start of the text, as far as a sum that stands before it reaches."""
    depth = 0
    for place, character in enumerate(text):
        depth += (character in "([{") - (character in ")]}")
        if depth < 0 or (depth == 0 and re.match(r" [+−=≈<>≤≥≠~∝|] |[,;]| (?:or|and|if) ", text[place : place + 5])):
            return text[:place]
    return text
