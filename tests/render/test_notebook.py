"""Notebooks."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from symprob import Invalid
from symprob.notebook import cell_magic

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.ipynb"


def test_the_tutorial_runs_and_typesets_its_answers():
    notebook = NotebookClient(nbformat.read(TUTORIAL, as_version=4), timeout=300).execute()
    shown = [output.get("data", {}) for code in notebook.cells for output in code.get("outputs", ())]
    pages = "".join(data.get("text/markdown", "") for data in shown)
    assert r"P(X = \text{red} \mid Y = \text{red}) = \frac{1}{2}" in pages
    assert r"**答：** $E(X) = \frac{3}{4}" in pages
    assert r"\frac{7}{10}" in pages
    assert pages.count("data:image/png") >= 2
    assert [data["text/plain"] for data in shown if len(data) == 1] == ["(255879/1048576, '0.244025230408')"]


@pytest.mark.parametrize("line", ["--lang", "--colour red", "--digits many", "--steps some"])
def test_a_wrong_option_is_refused(line):
    with pytest.raises(Invalid):
        cell_magic(line, "")
