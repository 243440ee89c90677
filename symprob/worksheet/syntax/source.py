"""Splitting a worksheet's text into titles, prose and statements, with full-width and typographic signs made plain."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

# One character for one, so that a place in the code is the same place in what was typed.
_PLAIN_SIGNS = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "−–—×·⋅∙∗÷∼〜、【】⩽⩾≦≧∣∧∨⋂⋃∖∑。\ufeff\u200b", "---*****/~~,[]≤≥≤≥|∩∪∩∪-Σ   "
)
_QUOTE_COMMENT_OR_CODE = re.compile(
    r"""(?P<prime>(?<=[\w)）\]])(?<!\bthen)(?<!\belse)['’＇])"""
    r"""|(?P<text>"[^"]*"|[“”＂][^“”＂"]*[“”＂"]|"[^"”]*”|'[^']*'|[‘’][^‘’]*[‘’])"""
    r"""|`[^`]*`|[#＃].*|[^"“”＂'‘’＇`#＃]+|."""
)
_QUOTED = re.compile(r""""[^"\n]*"|'[^'\n]*'|`[^`\n]*`""")
_TITLE = re.compile(r"\s*(?:-{3,}|－{3,}|—+-*)(.*)")


@dataclass(frozen=True)
class WorksheetPart:
    """A part of a worksheet from `line` on. For a statement, `code` is `text` with typed forms made plain."""

    kind: Literal["title", "prose", "statement"]
    line: int
    text: str
    code: str = ""

    @property
    def one_line(self) -> str:
        return " ".join(part.strip() for part in self.text.split("\n"))

    def place(self, offset: int) -> tuple[int, int, str]:
        """The line number, the column from 1, and the text of the line that an offset falls in."""
        row = self.text.count("\n", 0, offset)
        return self.line + row, offset - self.text.rfind("\n", 0, offset), self.text.split("\n")[row]


def unquoted(code: str) -> str:
    """The code with quoted text blanked out."""
    return _QUOTED.sub(lambda match: "_" * len(match[0]), code)


def _code_of(line: str) -> str:
    """The line without its comment, and with plain signs and quotation marks."""
    pieces = []
    for match in _QUOTE_COMMENT_OR_CODE.finditer(line):
        piece = match[0]
        if piece[0] in "#＃":
            break
        if match["prime"]:
            pieces.append("′")
        elif match["text"]:
            quote = "'" if piece[0] in "'‘’" else '"'
            pieces.append(quote + piece[1:-1] + quote)
        else:
            pieces.append(piece if piece[0] == "`" else piece.translate(_PLAIN_SIGNS))
    return "".join(pieces).rstrip()


def split_worksheet(worksheet: str) -> Iterator[WorksheetPart]:
    """The worksheet's parts in order. A statement goes on while a bracket is open, but never past a title."""
    lines = re.split(r"\r\n|\r|\n", unicodedata.normalize("NFC", worksheet).removeprefix("\ufeff"))
    row = 0
    while row < len(lines):
        start, line = row, lines[row]
        row += 1
        if title := _TITLE.match(line):
            yield WorksheetPart("title", row, title[1].strip().rstrip("-").strip())
        elif line.lstrip().startswith((">", "＞")):
            while row < len(lines) and lines[row].lstrip().startswith((">", "＞")) and lines[row].strip()[1:]:
                row += 1
            if prose := " ".join(part.strip()[1:].strip() for part in lines[start:row]).strip():
                yield WorksheetPart("prose", start + 1, prose)
        elif (code := _code_of(line)).strip():
            codes, depth = [code], _open_brackets(code)
            while depth > 0 and row < len(lines) and not _TITLE.match(lines[row]):
                codes.append(_code_of(lines[row]))
                depth, row = depth + _open_brackets(codes[-1]), row + 1
            text = "\n".join(typed[: len(plain)] for typed, plain in zip(lines[start:row], codes, strict=True))
            yield WorksheetPart("statement", start + 1, text.rstrip(), "\n".join(codes).rstrip())


def _open_brackets(code: str) -> int:
    bare = unquoted(code)
    return sum(map(bare.count, "([{")) - sum(map(bare.count, ")]}"))
