"""Answers are checked before they are shown."""

import json
from dataclasses import replace

import pytest
import sympy as sp

from symprob import E, Undefined, solve
from symprob.cli.command import main
from symprob.derivation.steps import Derived
from symprob.model.moment_questions import MeanOf
from symprob.notebook import cell_magic
from symprob.questions import registry
from symprob.render import render_blocks
from symprob.render.document import RenderOptions, Result
from symprob.workers import supervisor
from symprob.worksheet import run_worksheet, verdicts
from symprob.worksheet.vocabulary import QUESTIONS

DIE = "X ~ Die(6)\n"


def checked(text):
    return [block for _, block in run_worksheet(DIE + text, checker=verdicts.verdict_on) if isinstance(block, Result)]


@pytest.fixture
def wrong_means(monkeypatch):
    def mean(target, given=None):
        return replace(E(target, given=given), derived=Derived(sp.Integer(5), list))

    monkeypatch.setitem(QUESTIONS, "E", mean)
    monkeypatch.setitem(registry._KINDS, mean, MeanOf)


@pytest.mark.parametrize("question", ["E(X)", "2 E(X) + 1", "P(X > E(X))", "P(X = 1 | X > E(X) + 1)"])
def test_a_refuted_answer_is_withheld_with_all_that_it_is_used_in(wrong_means, question):
    refuted, other = checked(f"{question}\nP(X > 4)")
    assert (refuted.status, refuted.value, refuted.verdict.status) == ("unsolved", None, "refuted")
    assert "failed its check" in refuted.message
    assert (other.value, other.verdict.status) == (sp.Rational(1, 3), "proved")


def test_a_refuted_premise_ends_its_problem(wrong_means):
    assert [(result.line, result.status) for result in checked("m = E(X)\nP(X > m)")] == [(2, "unsolved")]


def test_a_false_claim_that_there_is_no_answer_is_withheld(monkeypatch):
    def mean(target, given=None):
        error = Undefined("answer.no_value", expression="E(X)")
        error.claim = E(target, given=given).claim
        raise error

    monkeypatch.setitem(QUESTIONS, "E", mean)
    monkeypatch.setitem(registry._KINDS, mean, MeanOf)
    assert [result.status for result in checked("E(X)")] == ["unsolved"]


def test_the_cell_checks_unless_told_not_to_and_python_does_not(wrong_means, capsys):
    cell_magic("--steps none", DIE + "E(X)")
    assert "withheld" in capsys.readouterr().out
    cell_magic("--steps none --no-check", DIE + "E(X)")
    assert "E(X) = 5" in capsys.readouterr().out
    assert solve(DIE + "E(X)")[0].verdict is None


def test_a_check_that_raises_leaves_the_answer_and_those_after_it_undecided(monkeypatch):
    check = verdicts.check
    monkeypatch.setattr(verdicts, "check", lambda found, effort: 1 / 0 if found > 1 else check(found, effort))
    first, second = checked("E(X)\nm = E(X)\nP(X > m)")
    assert (first.value, first.verdict.status) == (sp.Rational(7, 2), "undecided")
    assert (second.value, second.verdict.status) == (sp.Rational(1, 2), "undecided")


@pytest.mark.parametrize("fault", ["time.sleep(60)", "os._exit(1)"])
def test_a_check_that_ends_the_worker_leaves_the_answer(monkeypatch, capsys, fault):
    program = f"""
import os, time
from symprob.workers.worker import serve
from symprob.worksheet import verdicts
check = verdicts.check
verdicts.check = lambda found, effort: {fault} if found == 3.5 else check(found, effort)
serve()
"""
    monkeypatch.setattr(supervisor, "_WORKER", ("-c", program))
    assert main(["solve", "--format", "json", "--timeout", "2", "-e", DIE + "P(X > 4)\nE(X)\nP(X > 5)"]) == 0
    found = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [(r["exact"], r["verdict"]) for r in found] == [("1/3", "proved"), ("7/2", "undecided"), ("1/6", "proved")]


@pytest.mark.parametrize(("options", "verdict", "margin"), [([], "proved", 0), (["--no-check"], None, None)])
def test_json_carries_the_verdict(capsys, options, verdict, margin):
    main(["solve", "--format", "json", "-e", DIE + "E(X)\nE(X | X > 6)", *options])
    found = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [(r["verdict"], r["margin"], bool(r["reason"])) for r in found] == [(verdict, margin, bool(verdict))] * 2


@pytest.mark.parametrize("format", ["text", "latex", "markdown", "html"])
@pytest.mark.parametrize(("lang", "mark"), [("en", "(checked exactly)"), ("zh", "（已精确验算）")])
def test_documents_mark_each_answer_but_no_figure(format, lang, mark):
    results = checked("E(X)\npmf(X)\nE(X | X > 6)" + "\nplot(X)" * (format == "text"))
    assert "".join(render_blocks(results, format, RenderOptions(lang, width=200))).count(mark) == 3
