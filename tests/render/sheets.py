"""Rendering worksheets, and the programs that read the results."""

import os
import re
import shutil
import subprocess

import pytest

from symprob.render import formats, render_blocks
from symprob.render.document import RenderOptions
from symprob.worksheet import blocks

_CHROMIUM = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --enable-logging=stderr"
)


def rendered(worksheet, format, **options):
    """A worksheet's text, or its blocks, as a document."""
    chosen = RenderOptions(**options)
    parts = blocks(worksheet) if isinstance(worksheet, str) else worksheet
    return formats.assemble_document(render_blocks(parts, format, chosen), format, chosen)


def needs(*programs):
    """Skips a test where these programs are missing, except in CI, which must have them."""
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing) and os.environ.get("CI") != "true", reason=f"needs {missing}")


def output(*command, given=None):
    return subprocess.run(command, input=given, capture_output=True, check=True, timeout=300).stdout.decode()


def faults(log):
    """What a TeX log says of missing glyphs, of overfull pages, and of lines that are over 5 pt too wide."""
    wide = re.finditer(r"Overfull \\hbox \(([\d.]+)pt.*", log)
    return [
        *re.findall(r"Missing character.*|Overfull \\vbox.*", log),
        *(line[0] for line in wide if float(line[1]) > 5),
    ]


def in_chromium(page, *options):
    """The run of a headless browser on a file."""
    root = hasattr(os, "geteuid") and os.geteuid() == 0
    profile = f"--user-data-dir={page.parent / 'profile'}"
    command = ["chromium", *_CHROMIUM.split(), *["--no-sandbox"] * root, profile, *options, page.as_uri()]
    return subprocess.run(command, capture_output=True, check=True, timeout=300, encoding="utf-8")
