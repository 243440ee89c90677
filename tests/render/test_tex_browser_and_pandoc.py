"""Documents as TeX, a browser and pandoc read them. SYMPROB_EVERY_PROBLEM=1 takes every problem, not a sample."""

import os
import re
import zipfile
from html import escape
from pathlib import Path

import pytest

from symprob import Invalid, save
from symprob.render.document import Result
from symprob.render.pdf import compile_pdf, run_tex
from symprob.worksheet import blocks, run_worksheet
from tests.render.sheets import faults, in_chromium, needs, output, rendered

PROBLEMS = Path(__file__).parents[1] / "problems"
SIGNS = "a & b _ c % d $ e \\ f < g > h { i } j ~ k ^ l * m"
AWKWARD = f"""--- {SIGNS}
> 1. {SIGNS} <b>n</b> \\input{{o}} [p](q) θ ≤ x²
X ~ {{"{SIGNS}": 1/2, "[x]": 1/2}}
pmf(X)
P(X = "{SIGNS}")
D[1..60] ~ Die(6)
P(sum(D) = 200)
plot(D[1] + D[2])
P(Y = 1)
P(X = "[x]" | D[1]^(1/2) > 9, X = "{SIGNS}")
"""


def sampled():
    """The blocks of every problem, or of the second in every other file."""
    every = os.environ.get("SYMPROB_EVERY_PROBLEM")
    for file in sorted(PROBLEMS.glob("*.prob"))[:: 1 if every else 2]:
        problems = re.split(r"(?m)^(?=---)", file.read_text("utf-8"))
        chosen = problems if every else problems[2:3]
        yield from (block for _, block in run_worksheet("".join(chosen), file.name, PROBLEMS))


@pytest.fixture(scope="module")
def sheet():
    solved = [*blocks(AWKWARD), *sampled()]
    assert sum(isinstance(block, Result) and block.status == "ok" for block in solved) > 10
    return solved


@needs("xelatex")
@pytest.mark.parametrize("lang", ["en", "zh"])
def test_problems_compile_within_the_margins(sheet, lang):
    assert faults(run_tex(rendered(sheet, "latex", lang=lang), "xelatex")[1]) == []


@needs("pdflatex", "pdftotext")
def test_an_english_sheet_compiles_under_pdflatex_and_text_stays_text():
    pdf, log = run_tex(rendered(AWKWARD, "latex"), "pdflatex")
    assert faults(log) == []
    assert f"1. {SIGNS} <b>n</b> \\input{{o}} [p](q)" in output("pdftotext", "-", "-", given=pdf)


@needs("pdflatex")
def test_a_fragment_compiles_with_the_packages_that_it_names():
    fragment = rendered(AWKWARD, "latex", fragment=True)
    packages = re.match(r"% Needs the packages (.*)\.", fragment)[1]
    document = f"\\documentclass{{article}}\\usepackage{{{packages}}}\\begin{{document}}\n{fragment}\\end{{document}}"
    assert run_tex(document, "pdflatex")[0].startswith(b"%PDF")


@needs("xelatex", "pdftotext")
def test_labels_in_other_scripts_show_in_an_english_pdf(tmp_path):
    save(blocks("--- 硬币\nC ~ {正面: 1/3, पट: 2/3}\nP(C = 正面)\nplot(C)"), tmp_path / "sheet.pdf")
    words = output("pdftotext", tmp_path / "sheet.pdf", "-")
    assert all(word in words for word in ("硬币", "正面", "पट", "Question"))


@needs("xelatex")
def test_a_glyph_that_no_font_has_is_an_error():
    with pytest.raises(Invalid, match="No installed font"):
        compile_pdf(rendered("> \U00013000", "latex"))


def test_without_tex_the_error_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Invalid, match="Install TeX Live"):
        save([], tmp_path / "sheet.pdf")


@needs("chromium")
def test_a_browser_shows_the_page_without_a_network(sheet, tmp_path):
    page = "".join(rendered(sheet, "html", lang=lang, fragment=lang == "zh") for lang in ("en", "zh"))
    assert not re.search(r"<script|<b>|(?:src|href)=\"(?!#|data:)|url\((?!#)", page)
    probe = """<script>
    const drawn = [...document.querySelectorAll("mfrac")].filter(f => f.getBoundingClientRect().height > 15);
    const malformed = [...document.querySelectorAll("mfrac, msub, msup, mover")].filter(e => e.children.length != 2);
    const wide = [...document.querySelectorAll("p")].filter(e => e.scrollWidth > e.clientWidth + 7);
    document.body.textContent = `fractions ${drawn.length > 20}, malformed ${malformed.length}, wide ${wide.length}`;
    </script>"""
    (tmp_path / "sheet.html").write_text(page + probe, "utf-8")
    run = in_chromium(tmp_path / "sheet.html", "--window-size=1000,800", "--dump-dom")
    assert "fractions true, malformed 0, wide 0" in run.stdout
    assert "CONSOLE" not in run.stderr


@needs("chromium")
def test_formulas_fit_the_width_of_a_phone(tmp_path):
    worksheet = "X ~ Normal(170, 8)\nP(160 < X < 182)\nK ~ Binomial(15, 0.3)\nP(K <= 3)\nVar(K + X)"
    # A headless window cannot be as narrow as a phone, but a frame can.
    frame = f'<iframe width="390" srcdoc="{escape(rendered(worksheet, "html"))}"></iframe>'
    probe = """<script>onload = () => {
    const shown = [...frames[0].document.querySelectorAll(".exhibit, p")];
    const wide = shown.filter(e => e.scrollWidth > e.clientWidth + 2);
    document.body.textContent = `found ${shown.length > 10}, wide ${wide.length}`;
    }</script>"""
    (tmp_path / "phone.html").write_text(f'<meta charset="utf-8">{frame}{probe}', "utf-8")
    assert "found true, wide 0" in in_chromium(tmp_path / "phone.html", "--dump-dom").stdout


@needs("pandoc")
def test_formulas_survive_being_read_as_markdown_first():
    """GitHub looks for formulas only in what its Markdown parser leaves."""
    worksheet = f"{AWKWARD}---\nB ~ Bernoulli(20%)\nX ~ Normal(m, 1)\nobserve X = sample(n)\nMLE(m)"
    markdown = rendered(f"{worksheet}\n---\n(X, Y) ~ MultivariateNormal([0, 0], [[1, 0], [0, 2]])", "markdown")
    left = output("pandoc", "-f", "commonmark", "-t", "plain", "--wrap=none", given=markdown.encode())
    formulas = re.findall(r"(?<!\\)\$(?=\S)([^$\n]+)\$", re.sub(r"(?m)^    .*", "", markdown))
    assert len(formulas) > 30
    assert [formula for formula in formulas if "".join(formula.split()) not in "".join(left.split())] == []


@needs("pandoc")
def test_markdown_converts_to_word_with_real_equations(sheet, tmp_path):
    markdown, word = tmp_path / "my sheet.md", tmp_path / "sheet.docx"
    save(sheet, markdown)
    output("pandoc", "--fail-if-warnings", f"--resource-path={tmp_path}", markdown, "-o", word)
    with zipfile.ZipFile(word) as parts:
        assert b"<m:f>" in parts.read("word/document.xml")
        assert any(name.endswith(".png") for name in parts.namelist())
    for reader in ("markdown", "gfm"):
        plain = output("pandoc", "-f", reader, "-t", "plain", "--wrap=none", markdown)
        assert f"1. {SIGNS} <b>n</b> \\input{{o}} [p](q)" in plain
