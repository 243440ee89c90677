"""What each format holds."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import sympy as sp
from sympy.core.symbol import Str
from sympy.functions.elementary.piecewise import ExprCondPair

from symprob import Answer, Invalid, save
from symprob.derivation.formula import Name, quotient
from symprob.derivation.steps import Derived, chain, grid, step
from symprob.exact.logic import Choice
from symprob.exact.numbers import Label
from symprob.render.document import Result
from symprob.render.typeset.characters import text_width
from tests.render.sheets import rendered

x, y = sp.symbols("x y")
URN = "--- Urn\nX, Y ~ Draw({red: 2, white: 1})\nP(Y = red | X = red)\nP(Y = red)"


def answer_of(value, *lines):
    return Answer(Name("a"), Derived(value, lambda: [step("answer.combine", *lines)]))


def record_of(value):
    return json.loads(answer_of(value).render("json", digits=4))


@pytest.mark.parametrize(
    ("value", "plain", "decimal"),
    [
        (sp.Rational(1, 3), sp.Rational(1, 3), "0.3333"),
        (sp.Tuple(sp.sqrt(2), 1), sp.Tuple(sp.sqrt(2), 1), ["1.414", "1.000"]),
        (sp.oo, sp.oo, None),
        (Label("it's"), Str("it's"), None),
        (sp.Dict({Label("red"): 1}), sp.Dict({Str("red"): 1}), None),
        (Choice(x > 0, sp.Dummy("y"), 0), sp.Piecewise((y, x > 0), (0, True)), None),
        (sp.ImmutableMatrix([[x]]), sp.ImmutableMatrix([[x]]), None),
        (sp.Function("Beta")(9, 5), sp.Function("Beta")(9, 5), None),
    ],
)
def test_json_holds_the_value_in_plain_sympy(value, plain, decimal):
    record = record_of(value)
    assert eval(record["sympy"], vars(sp) | {"Str": Str, "ExprCondPair": ExprCondPair}) == plain
    assert record["decimal"] == decimal
    assert set(record["steps"][0]) == {"rule", "text", "latex"}


def test_a_huge_fraction_is_whole_in_json_and_short_on_a_page():
    tiny, digits = sp.Rational(1, 10**5000), "1" + "0" * 5000
    record = record_of(tiny)
    assert (record["exact"], record["sympy"]) == (f"1/{digits}", f"Rational(1, {digits})")
    assert repr(answer_of(7 * tiny + 2)) == "a = (200000…000007 [5001 digits])/10⁵⁰⁰⁰ ≈ 2.00000"


@pytest.mark.parametrize(
    ("value", "line"),
    [
        ("3/4", "a = 3/4 = 0.75"),
        ("2/3", "a = 2/3 ≈ 0.666667"),
        ("5", "a = 5"),
        ("3/20000000", "a = 3/20000000 = 1.5 × 10⁻⁷"),
    ],
)
def test_a_decimal_is_equal_only_when_it_is_exact(value, line):
    assert repr(answer_of(sp.Rational(value))) == line


def test_a_decimal_comes_before_the_root_that_its_formula_is_in():
    line = "a = x₀ + 1 ≈ 2.32472, where x₀ is the root of x³ − x − 1 = 0 in (1, 2)"
    assert repr(answer_of(1 + sp.CRootOf(x**3 - x - 1, 0))) == line


def test_a_link_that_prints_like_the_one_before_is_dropped():
    half = sp.Rational(1, 2)
    assert " x = 2/4 = 1/2\n" in answer_of(half, chain(x, quotient(2, 4), quotient(1, 2), half)).render()


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_text_keeps_to_the_terminals_width(lang):
    long, wide = sp.expand((1 + x + y) ** 6), grid(range(40), [["正面"] * 40])
    page = answer_of(long, chain(x, sp.sqrt(long) / long, long), wide).render(width=50, lang=lang)
    assert max(map(text_width, page.splitlines())) <= 50
    assert page.count("正面") > 40


def test_how_much_is_shown():
    full, brief, none = (rendered(URN, "text", steps=steps) for steps in ("full", "brief", "none"))
    assert len(full) >= len(brief) > len(none)
    assert none.endswith("P(Y = red | X = red) = 1/2 = 0.5\nP(Y = red) = 2/3 ≈ 0.666667\n")
    questions = rendered(URN, "text", questions_only=True)
    assert questions.endswith("Question 2. Find P(Y = red).\n")
    assert "1/2" not in questions


def test_a_sheet_states_its_model_once():
    page = rendered(URN, "text")
    assert page.count("2 of type red, 1 of type white") == 1


def test_the_caret_counts_wide_characters():
    fault = Result("", "a.prob", 3, error=Invalid("model.empty_sample"), source_line="P(正面 = ?)", column=8)
    assert rendered([fault], "text") == "Error. a.prob:3:8: The sample is empty.\n    P(正面 = ?)\n             ^\n"


@pytest.mark.parametrize("format", ["text", "latex", "html", "markdown"])
def test_control_characters_do_not_reach_the_page(format):
    page = answer_of(Label("a\x1b[2J\u202eb")).render(format)
    assert "\x1b" not in page
    assert "\u202e" not in page


def test_only_the_letters_that_latin_modern_may_lack_are_given_another_font():
    page = rendered("> Xₙ and Пример", "latex")
    assert r"X\textsubscript{n} and \symprobrare{Пример}" in page
    assert r"\setmainfont" not in page


def test_a_long_list_keeps_the_space_after_each_comma():
    assert r"155,\,$\allowbreak$150" in rendered("before = [148, 152, 139, 160, 145, 155, 150, 143]", "latex")


def test_binomial_coefficients_in_a_fraction_have_their_full_size():
    assert r"\frac{\displaystyle \binom{5}{k}" in rendered("X ~ Hypergeometric(20, 5, 4)\nP(X <= 1)", "latex")


def test_a_fragment_has_no_preamble():
    assert r"\documentclass" in rendered(URN, "latex")
    assert r"\documentclass" not in rendered(URN, "latex", fragment=True)


def test_the_suffix_picks_the_format(tmp_path):
    save([answer_of(x)], tmp_path / "sheet.html", lang="zh")
    assert '<html lang="zh">' in (tmp_path / "sheet.html").read_text("utf-8")
    with pytest.raises(Invalid, match=r"\.html"):
        save([answer_of(x)], tmp_path / "sheet.doc")


def test_a_failure_is_rendered_without_sympy():
    program = Path(__file__).with_name("failure_without_sympy.py")
    assert subprocess.run([sys.executable, program], capture_output=True, text=True).stdout == "False\n"
