"""The examples in the README and in docs/ run, and give what they say."""

import doctest
import inspect
import re

import pytest

import symprob
import symprob.testing
from symprob.families import FAMILIES
from tests.answers import ROOT, assert_answers, exercises

PAGES = [*sorted(ROOT.glob("README*.md")), *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text("utf-8"))


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python_examples(page, tmp_path, monkeypatch):
    # Examples read the project's own files, and what they write lands in a scratch folder.
    for name in ("derivations", "docs", "tests"):
        (tmp_path / name).symlink_to(ROOT / name)
    monkeypatch.chdir(tmp_path)
    families = dict(FAMILIES)
    examples = doctest.DocTestParser().get_doctest("\n".join(blocks(page, "python")), {}, page.name, str(page), 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(examples)
    # A page may define a family, which other tests must not meet.
    for name in FAMILIES.keys() - families.keys():
        del FAMILIES[name]
    assert outcome.attempted
    assert not outcome.failed


@pytest.mark.parametrize(
    "exercise",
    [exercise for page in PAGES for text in blocks(page, "prob") for exercise in exercises(text, page.name, ROOT)],
    ids=lambda exercise: exercise.name,
)
def test_worksheet_examples(exercise):
    assert_answers(exercise)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+\.\w+|[\w/]+/)(?:#[\w-]+)?\)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_has_every_public_name():
    reference = (ROOT / "docs" / "python.md").read_text("utf-8") + (ROOT / "docs" / "notation.md").read_text("utf-8")
    assert [name for name in symprob.__all__ if not re.search(rf"\b{name}\b", reference)] == []


@pytest.mark.parametrize("package", [symprob, symprob.testing])
def test_every_public_name_has_an_example(package):
    """`Event` is only a name for a type."""
    names = set(package.__all__) - {"Event"}
    assert [name for name in names if ">>>" not in (getattr(package, name).__doc__ or "")] == []


@pytest.mark.parametrize("package", [symprob, symprob.testing])
def test_every_option_is_named_in_its_docstring(package):
    """`given` is the same for every question, and answers are not built by users."""
    public = {name: getattr(package, name) for name in package.__all__ if name not in ("Answer", "Event", "Twin")}
    unnamed = [
        (name, option)
        for name, value in public.items()
        for option, parameter in inspect.signature(value).parameters.items()
        if parameter.default is not parameter.empty and option != "given" and option not in value.__doc__
    ]
    assert unnamed == []
