"""Worksheets whose statements carry their answers after `#=`, and whether a result matches one.

An answer is a sympy expression, perhaps followed by `at name=value, ...; ...` to compare both sides at those points;
`~` and digits, for a number with no closed form; or the status `undefined` or `invalid`.
"""

import re
from dataclasses import dataclass
from pathlib import Path

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.core.symbol import Str

from symprob.render.document import Result
from symprob.worksheet import run_worksheet
from symprob.worksheet.syntax.source import split_worksheet

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "tests" / "problems"


@dataclass(frozen=True)
class Exercise:
    """One problem of a worksheet."""

    stem: str
    text: str
    folder: Path

    @property
    def title(self):
        return self.text.splitlines()[0].strip("- ")

    @property
    def name(self):
        return f"{self.stem}: {self.title}"

    def blocks(self):
        return [block for _, block in run_worksheet(self.text, self.name, self.folder)]

    def results(self):
        return [block for block in self.blocks() if isinstance(block, Result)]

    def expected(self):
        """The answer of each statement that has one, by its first line."""
        lines = self.text.split("\n")
        ends = {
            s.line: lines[s.line - 1 + s.text.count("\n")] for s in split_worksheet(self.text) if s.kind == "statement"
        }
        return {line: last.split("#=", 1)[1].strip() for line, last in ends.items() if "#=" in last}


def exercises(text, stem, folder):
    return [Exercise(stem, part, folder) for part in re.split(r"(?m)^(?=---)", text) if "#=" in part]


def all_exercises():
    files = sorted(FOLDER.glob("*.prob"))
    return [exercise for file in files for exercise in exercises(file.read_text("utf-8"), file.stem, FOLDER)]


def assert_answers(exercise, blocks=None):
    """Every result is as its comment says, and has a derivation; no other statement fails."""
    results = {block.line: block for block in blocks or exercise.blocks() if isinstance(block, Result)}
    expected = exercise.expected()
    for line, result in results.items():
        assert line in expected or result.status == "ok", f"{result.question}: {result.message}"
    for line, wanted in expected.items():
        result = results[line]
        if wanted in ("undefined", "invalid"):
            assert (result.status, bool(result.message)) == (wanted, True), result.question
        else:
            assert result.status == "ok", f"{result.question}: {result.message}"
            assert _matches(result.answer, wanted), f"{result.question} is {result.value}, not {wanted}"
            assert result.answer.derived.steps


def _matches(answer, wanted):
    if wanted.startswith("~"):
        decimals = answer.decimal(30)
        pairs = zip(decimals if isinstance(decimals, list) else [decimals], wanted[1:].split(","), strict=True)
        return all(_has_digits(got, digits.strip()) for got, digits in pairs)
    formula, _, points = wanted.partition(" at ")
    return all(_equal(_at(answer.value, point), _at(_read(formula), point)) for point in points.split(";"))


def _has_digits(got, digits):
    if "oo" in got + digits:
        return got == digits
    count = min(len(re.sub(r"\D", "", digits.lower().split("e")[0]).lstrip("0")), 28)
    return abs(sp.Rational(got) - sp.Rational(digits)) <= abs(sp.Rational(digits)) / 10 ** (count - 1)


def _read(text):
    text = re.sub(r'"[^"]*"', r"Str(\g<0>)", text.replace("lambda", "lamda"))
    words = set(re.findall(r"(?<![\w.\"])[A-Za-z_]\w*\b(?!\s*[(.])", text)) - {
        "pi",
        "oo",
        "nan",
        "EulerGamma",
        "True",
        "False",
    }
    known = {"Str": Str, "Phi": lambda z: (1 + sp.erf(z / sp.sqrt(2))) / 2}
    return sp.S(sp.sympify(text, {word: sp.Symbol(word) for word in words} | known, rational=True))


def _at(value, point):
    given = {name: _read(text) for name, text in re.findall(r"(\w+)\s*=\s*(\[[^\]]*\]|[^,]+)", point)}
    if not given:
        return value
    samples = {name: list(terms) for name, terms in given.items() if isinstance(terms, list | sp.Tuple)}
    numbers = {name: value for name, value in given.items() if name not in samples}
    for terms in samples.values():
        numbers.setdefault("n", len(terms))
    samples |= {f"{name}_sorted": sorted(terms) for name, terms in samples.items()}
    names = {symbol: symbol.name.replace("lamda", "lambda") for symbol in value.atoms(sp.Symbol)}
    numbers = {name.replace("lamda", "lambda"): number for name, number in numbers.items()}
    value = value.subs({symbol: numbers[name] for symbol, name in names.items() if name in numbers})
    if samples:
        value = value.replace(lambda part: isinstance(part, sp.Sum | sp.Product), lambda part: part.doit())
    return value.xreplace({term: samples[term.base.name][term.indices[0] - 1] for term in value.atoms(sp.Indexed)})


def _equal(got, wanted):
    if isinstance(wanted, sp.Dict):
        return isinstance(got, sp.Dict) and set(got) == set(wanted) and all(_equal(got[k], wanted[k]) for k in wanted)
    if isinstance(wanted, sp.FiniteSet):
        alike = isinstance(got, sp.FiniteSet) and len(got) == len(wanted)
        return alike and all(any(_equal(item, other) for item in got) for other in wanted)
    if isinstance(wanted, sp.MatrixBase):
        return got.shape == wanted.shape and all(map(_equal, got, wanted))
    if isinstance(wanted, sp.Tuple | sp.Interval | sp.Union | AppliedUndef):
        return got.func == wanted.func and len(got.args) == len(wanted.args) and all(map(_equal, got.args, wanted.args))
    if isinstance(got, sp.FiniteSet) and len(got) == 1:
        return _equal(got.args[0], wanted)
    if got == wanted or not (isinstance(got, sp.Expr) and isinstance(wanted, sp.Expr)) or wanted.is_infinite:
        return got == wanted
    if got.has(sp.Float, sp.Integral, sp.Sum) or not got.is_number or (got.is_Rational and wanted.is_Rational):
        return False
    first, second = got.evalf(60, maxn=500), wanted.evalf(60, maxn=500)
    return bool(first.is_finite and abs(first - second) <= abs(second) / 10**40 + sp.Rational(1, 10**100))
