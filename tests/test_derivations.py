"""Each worksheet in derivations/ lies beside its LaTeX, which is current and compiles.

`python -m tests.test_derivations` writes the LaTeX again.
"""

import subprocess
from pathlib import Path

import pytest

from symprob.worksheet import blocks
from tests.render.sheets import faults, needs, rendered

SHEETS = sorted((Path(__file__).parents[1] / "derivations").glob("*.prob"))
each_sheet = pytest.mark.parametrize("sheet", SHEETS, ids=lambda sheet: sheet.stem)


def latex_of(sheet):
    parts = list(blocks(sheet))
    assert [part.message for part in parts if getattr(part, "status", "ok") in ("invalid", "unsolved")] == []
    return rendered(parts, "latex", lang="zh" if sheet.stem.endswith(".zh") else "en")


@each_sheet
def test_the_latex_is_current(sheet):
    assert sheet.with_suffix(".tex").read_text("utf-8") == latex_of(sheet)


@needs("xelatex")
@each_sheet
def test_the_latex_compiles(sheet, tmp_path):
    command = ["xelatex", "-interaction=nonstopmode", "-halt-on-error", "-no-pdf", sheet.with_suffix(".tex")]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert faults((tmp_path / f"{sheet.stem}.log").read_text("utf-8", "replace")) == []


if __name__ == "__main__":
    for worksheet in SHEETS:
        worksheet.with_suffix(".tex").write_text(latex_of(worksheet), "utf-8", newline="\n")
