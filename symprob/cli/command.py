"""The command's entry point: its options, and errors as messages and exit statuses, never as tracebacks."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Callable, Sequence

from symprob import limits
from symprob.cli import classify, serve, solve
from symprob.cli.output import complain
from symprob.errors import Invalid, SymprobError, cause_of
from symprob.sentences import languages
from symprob.version import VERSION

_INTERRUPTED = 130


def _positive_up_to(kind: Callable[[str], float], most: int) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not 0 < (value := kind(text)) <= most:
            raise argparse.ArgumentTypeError(f"{text} is not above 0 and at most {most}")
        return value

    return number


def _add_time_limit(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--timeout",
        type=_positive_up_to(float, 10**6),
        default=30,
        metavar="SECONDS",
        help="for each statement (default: 30)",
    )


def _add_worksheet_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="a worksheet, or - for standard input")
    parser.add_argument(
        "-e", dest="lines", action="append", metavar="TEXT", help="worksheet text; repeat for more lines"
    )
    _add_time_limit(parser)
    parser.add_argument(
        "--allow-read",
        action="append",
        default=[],
        metavar="FOLDER",
        help="let worksheets read tables below this folder, besides their own and the current one; may be repeated",
    )


def _add_output_options(parser: argparse.ArgumentParser, formats: Sequence[str]) -> None:
    parser.add_argument("--format", choices=formats, help="default: by the suffix of the output file, else text")
    parser.add_argument(
        "-o", "--output", type=os.path.expanduser, metavar="FILE", help="write here instead of to standard output"
    )
    parser.add_argument("--lang", choices=languages(), default="en", help="language of the sentences (default: en)")
    digits = _positive_up_to(int, limits.DECIMAL_DIGITS)
    parser.add_argument("--digits", type=digits, default=6, help="significant digits of decimals (default: 6)")


def _add_step_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--steps", choices=("none", "brief", "full"), default="full", help="default: full")
    parser.add_argument("--no-steps", dest="steps", action="store_const", const="none", help="answers only")
    parser.add_argument("--fragment", action="store_true", help="LaTeX or HTML to paste into your own document")


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="symprob", description="Exact probability and estimation, with the working.")
    top.add_argument("--version", action="version", version=f"symprob {VERSION}")
    commands = top.add_subparsers(dest="command", required=True)
    formats = ("text", "latex", "markdown", "html", "json")

    solving = commands.add_parser("solve", help="answer the questions in worksheets")
    _add_worksheet_options(solving)
    _add_output_options(solving, formats)
    _add_step_options(solving)
    solving.add_argument("--questions-only", action="store_true", help="the sheet without its solutions")
    solving.add_argument("--watch", action="store_true", help="solve again whenever a worksheet or its data is saved")
    solving.add_argument("--no-check", action="store_true", help="show answers without testing them first")
    solving.set_defaults(run=solve.run_solve)

    checking = commands.add_parser("check", help="test each answer and its steps by another method")
    _add_worksheet_options(checking)
    _add_output_options(checking, ("text", "json"))
    checking.set_defaults(run=solve.run_solve, steps="none", watch=False, no_check=False, questions_only=False)

    classifying = commands.add_parser("classify", help="classify with naive Bayes, exactly")
    classify.add_arguments(classifying)
    _add_output_options(classifying, formats)
    _add_step_options(classifying)
    classifying.set_defaults(run=classify.run_classify)

    serving = commands.add_parser("serve", help="work and practise on a page in the browser")
    serve.add_arguments(serving)
    _add_time_limit(serving)
    serving.set_defaults(run=serve.run_serve)

    for command in (solving, checking, classifying, serving):
        command.set_defaults(parser=command)
    return top


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status."""
    _prepare_streams()
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    lang = "en"
    try:
        try:
            arguments = _parse_arguments(list(sys.argv[1:] if argv is None else argv))
            lang = arguments.lang
            status: int = arguments.run(arguments)
        finally:
            sys.stdout.flush()
    except SymprobError as error:
        complain(error, lang)
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    except OSError as error:
        # A reader that has had enough, such as `head`, wants no message.
        if not isinstance(error, BrokenPipeError):
            complain(Invalid("command.cannot_print", cause=cause_of(error)), lang)
        return 1
    finally:
        _drop_unwritable_output()
    return status


def _parse_arguments(words: list[str]) -> argparse.Namespace:
    command = parser().parse_known_args(words)[0]
    # Only a parser without subcommands lets files and options come in any order.
    chosen: argparse.ArgumentParser = command.parser
    return chosen.parse_intermixed_args(words[1:], argparse.Namespace(command=command.command))


def _prepare_streams() -> None:
    # Python has None for a closed stream. In its place, input and output fail with an OSError, and messages are lost.
    sys.stdin = sys.stdin or os.fdopen(os.open(os.devnull, os.O_WRONLY), "r")
    sys.stdout = sys.stdout or os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    sys.stderr = sys.stderr or os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")


def _drop_unwritable_output() -> None:
    """Python would complain at exit of what it could not flush."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
