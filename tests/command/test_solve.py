"""The command, run as users run it."""

import json
import os
import select
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import mpmath
import pytest

from symprob import limits

COMMAND = [sys.executable, "-m", "symprob"]
DIE = "X ~ Die(6)\nE(X)\n"
ENDLESS = "sum(i! for i in 150000..199999)"
posix_only = pytest.mark.skipif(os.name != "posix", reason="sends a signal to a process group")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses /proc or /dev/full")


def run(*arguments, **options):
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, encoding="utf-8", **options)
    assert "Traceback" not in done.stderr
    return done


def results(*arguments, **options):
    return [json.loads(line) for line in run("solve", "--format", "json", *arguments, **options).stdout.splitlines()]


def test_json_has_every_field():
    (result,) = results("-e", "X ~ Die(6)", "-e", "P(X > 4)", "--digits", 12)
    assert (result["line"], result["question"], result["status"]) == (2, "P(X > 4)", "ok")
    assert (result["exact"], result["sympy"], result["decimal"]) == ("1/3", "Rational(1, 3)", "0.333333333333")
    assert result["steps"]
    assert all({"rule", "text", "latex"} <= step.keys() for step in result["steps"])


def test_files_and_standard_input_come_in_order_among_options(tmp_path):
    (tmp_path / "a.prob").write_text(DIE)
    found = results(tmp_path / "a.prob", "--no-steps", "-", input="Y ~ Die(4)\nE(Y)")
    assert [result["exact"] for result in found] == ["7/2", "5/2"]


@pytest.mark.parametrize(
    ("text", "status"), [(DIE, 0), ("X ~ Die(6)\nP(X = 1 | X = 7)", 0), ("X ~ Die(0)", 1), ("# nothing", 0)]
)
def test_exit_status(text, status):
    assert run("solve", "-e", text).returncode == status


def test_an_error_shows_its_file_line_place_and_fix(tmp_path):
    sheet = tmp_path / "urn.prob"
    sheet.write_text("X ~ {red: 1/2, white: 1/2}\n\nP(X = whte)\n")
    lines = run("solve", sheet).stdout.splitlines()
    assert any(f"{sheet}:3" in line for line in lines)
    caret = next(place for place, line in enumerate(lines) if line.strip() == "^")
    assert lines[caret - 1][lines[caret].index("^") :].startswith("whte")
    assert "Did you mean white?" in " ".join(line.strip() for line in lines)


def test_a_missing_file_does_not_stop_the_others(tmp_path):
    found = results(tmp_path / "none.prob", "-e", DIE)
    assert [result["status"] for result in found] == ["invalid", "ok"]
    assert "none.prob" in found[0]["message"]


def test_the_time_limit_costs_one_question():
    found = results("--timeout", 4, "-e", f"X ~ Die(6)\nE(X)\n{ENDLESS}\nVar(X)\n---\nY ~ Die(2)\nE(Y)")
    assert [(r["line"], r["status"], r.get("exact")) for r in found] == [
        (2, "ok", "7/2"),
        (3, "unsolved", None),
        (4, "ok", "35/12"),
        (7, "ok", "3/2"),
    ]


def test_a_premise_past_the_time_limit_costs_its_problem():
    found = results("--timeout", 4, "-e", f"n = {ENDLESS}\nn\n---\n{DIE}")
    assert [(result["line"], result["status"]) for result in found] == [(1, "unsolved"), (5, "ok")]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("gbk"),
        lambda text: text.replace("\n", "\r").encode("utf-16"),
        lambda text: text.replace('"白球"', "“白球”").encode(),
    ],
    ids=["byte-order mark", "GBK and CRLF", "UTF-16 and CR", "smart quotes"],
)
def test_worksheets_as_editors_save_them(tmp_path, saved):
    (tmp_path / "urn.prob").write_bytes(saved('--- 摸球\nX, Y ~ Draw({红球: 2, 白球: 1})\nP(Y = "白球" | X = 红球)\n'))
    assert [(result["line"], result["exact"]) for result in results(tmp_path / "urn.prob")] == [(3, "1/2")]


def test_a_huge_worksheet_is_refused(tmp_path):
    with (tmp_path / "huge.prob").open("wb") as file:
        file.truncate(100 * limits.WORKSHEET_BYTES)
    (result,) = results(tmp_path / "huge.prob")
    assert result["status"] == "invalid"
    assert str(limits.WORKSHEET_BYTES) in result["message"]


def test_the_suffix_picks_the_format(tmp_path):
    assert run("solve", "-e", DIE, "-o", tmp_path / "sheet.tex").returncode == 0
    document = (tmp_path / "sheet.tex").read_text("utf-8")
    assert r"\begin{document}" in document
    assert r"\frac{7}{2}" in document


def test_a_failed_run_keeps_the_old_output(tmp_path):
    (output := tmp_path / "sheet.md").write_text("earlier work")
    done = run("solve", "-e", DIE + "E(Y)", "-o", output)
    assert (done.returncode, output.read_text()) == (1, "earlier work")
    assert "Y is not known" in done.stderr


def test_the_worksheet_is_not_overwritten(tmp_path):
    (sheet := tmp_path / "sheet.md").write_text(DIE)
    assert run("solve", sheet, "-o", sheet).returncode == 1
    assert sheet.read_text() == DIE


def test_the_users_own_modules_are_not_imported(tmp_path):
    (tmp_path / "sympy.py").write_text("raise SystemExit")
    assert [result["exact"] for result in results("-e", DIE, cwd=tmp_path)] == ["7/2"]


def test_check_gives_no_verdict_on_a_figure():
    assert "0 undecided" in run("check", "-e", "X ~ Die(6)", "-e", "plot(X)").stderr


def test_check_gives_a_verdict():
    done = run("check", "--format", "json", "-e", DIE)
    assert (done.returncode, json.loads(done.stdout)["verdict"]) == (0, "proved")


def test_the_parent_process_never_imports_sympy():
    solving = f"from symprob.cli.command import main; main(['solve', '-e', {DIE!r}])"
    program = f"{solving}; import sys; print('sympy' in sys.modules)"
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, encoding="utf-8").stdout
    assert "7/2" in printed
    assert printed.endswith("False\n")


def started(*arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], encoding="utf-8", start_new_session=True, **pipes)


@posix_only
def test_ctrl_c_stops_the_worker_too():
    with started("solve", "--format", "json", "-e", DIE + ENDLESS) as process:
        assert json.loads(process.stdout.readline())["exact"] == "7/2"
        os.killpg(process.pid, signal.SIGINT)
        assert (process.wait(60), process.stderr.read()) == (130, "")
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)


@posix_only
def test_watch_solves_again_on_save(tmp_path):
    (sheet := tmp_path / "die.prob").write_text(DIE)
    with started("solve", sheet, "--watch", "--format", "json") as process:
        try:
            assert json.loads(process.stdout.readline())["exact"] == "7/2"
            sheet.write_text(DIE.replace("6", "8"))
            assert json.loads(process.stdout.readline())["exact"] == "9/2"
        finally:
            process.terminate()


def test_a_number_too_long_to_write_out_has_its_decimal():
    problems = ["Binomial(10^12, 1/2)", "Geometric(1/3)", "Poisson(10^12)", "Hypergeometric(10^12, 10^11, 10^10)"]
    found = results("-e", "".join(f"---\nX ~ {law}\nP(X = 10^9)\n" for law in problems))
    from_loggamma = [
        "2.3099667205e-297595918407",
        "4.3983396369e-176091260",
        "5.6537192972e-430860187427",
        "1.3365069262e-5",
    ]
    for result, wanted in zip(found, from_loggamma, strict=True):
        assert abs(mpmath.mpf(result["decimal"]) / mpmath.mpf(wanted) - 1) < 1e-5


def test_endless_loops_and_statements_are_refused():
    loops = "sum(i for i in 1..10^5 for j in 1..10^5 if i < 0)"
    found = results("-", input=f"{loops}\nx = [{'1,' * limits.STATEMENT_CHARACTERS}1]")
    assert [result["status"] for result in found] == ["invalid", "invalid"]


def worker_of(process):
    (child,) = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    return int(child)


@linux_only
def test_a_busy_worker_ends_with_a_killed_parent():
    with started("solve", "--format", "json", "-e", DIE + ENDLESS) as process:
        process.stdout.readline()
        worker = os.pidfd_open(worker_of(process))
        process.kill()
    ended, _, _ = select.select([worker], [], [], 10)
    os.close(worker)
    assert ended


@linux_only
def test_watch_follows_a_table_and_outlives_its_worker(tmp_path):
    (table := tmp_path / "t.csv").write_text("x\n1\n3\n")
    (sheet := tmp_path / "mean.prob").write_text('mean(column("t.csv", "x"))')
    with started("solve", sheet, "--watch", "--format", "json") as process:
        try:
            assert json.loads(process.stdout.readline())["exact"] == "2"
            assert "Waiting" in process.stderr.readline()
            os.kill(worker_of(process), signal.SIGKILL)
            table.write_text("x\n1\n9\n")
            assert json.loads(process.stdout.readline())["exact"] == "5"
        finally:
            process.terminate()


@linux_only
@pytest.mark.parametrize(
    "words",
    [
        "solve --no-check -e 1 > /dev/full",
        "check -e 1 >&-",
        "classify derivations/li-hang.csv --target Y --input derivations/li-hang.csv > /dev/full",
    ],
)
def test_an_output_that_cannot_be_written(words):
    root = Path(__file__).parents[2]
    done = subprocess.run(f"{shlex.join(COMMAND)} {words}", shell=True, capture_output=True, text=True, cwd=root)
    assert done.returncode == 1
    assert done.stderr.startswith("symprob: The output cannot be written")
    assert done.stderr.count("\n") == 1
