"""LaTeX to PDF through the user's TeX engine. Importing this does not import sympy."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from symprob.errors import Invalid
from symprob.render.latex import BEYOND_LATIN, CHINESE

_TEX_TIMEOUT_SECONDS = 600


def compile_pdf(tex: str) -> bytes:
    """The PDF of a whole document. Characters that no font has are an error, as TeX would drop them silently."""
    pdf, log = run_tex(tex)
    if missing := re.findall(r"Missing character: There is no (\S+)", log):
        raise Invalid("render.missing_glyphs", characters=" ".join(list(dict.fromkeys(missing))[:20]))
    return pdf


def engines_for(tex: str) -> list[str]:
    """The engines that can set a document, best first."""
    if CHINESE.search(tex):
        return ["xelatex"]
    if BEYOND_LATIN.search(tex):
        return ["xelatex", "lualatex"]
    return ["pdflatex", "xelatex", "lualatex"] if tex.isascii() else ["xelatex", "lualatex", "pdflatex"]


def run_tex(tex: str, engine: str | None = None) -> tuple[bytes, str]:
    """The PDF and the log, from a run without shell escape in a folder of its own."""
    engines = [engine] if engine else engines_for(tex)
    engine = next(filter(shutil.which, engines), None)
    if engine is None:
        raise Invalid("render.no_tex", engines=" / ".join(engines))
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "sheet.tex")
        source.write_text(tex, "utf-8")
        command = [engine, "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", source.name]
        unwrapped = os.environ | {"max_print_line": "1000"}
        try:
            run = subprocess.run(
                command,
                cwd=folder,
                env=unwrapped,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_TEX_TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise Invalid("render.tex_too_slow", engine=engine, seconds=str(_TEX_TIMEOUT_SECONDS)) from None
        log, pdf = source.with_suffix(".log"), source.with_suffix(".pdf")
        said = (log.read_bytes() if log.exists() else run.stderr).decode(errors="replace")
        if run.returncode or not pdf.exists():
            error = re.search(r"^! (.*)", said, re.MULTILINE)
            raise Invalid("render.tex_failed", engine=engine, error=error[1] if error else said[-200:])
        return pdf.read_bytes(), said
