"""Boxes in the notation of TeX, kept to what amsmath, MathJax, KaTeX and pandoc all read."""

import re

from symprob.render.typeset.boxes import (
    EMPTY,
    PAUSE,
    Accent,
    Array,
    Atom,
    Box,
    BoxRow,
    Display,
    Fenced,
    Radical,
    Scripts,
    Stack,
    is_tall,
)
from symprob.render.typeset.characters import printable
from symprob.render.typeset.letters import GREEK

_NAMED = (
    "× times · cdot ≠ ne ≤ le ≥ ge ≈ approx ∝ propto ∈ in ∉ notin ⊆ subseteq → to ⇒ Rightarrow ∩ cap ∪ cup ∞ infty "
    "∑ sum ∏ prod ∫ int ∂ partial … ldots ⋯ cdots ∅ emptyset ⌊ lfloor ⌋ rfloor ⌈ lceil ⌉ rceil ∖ backslash Γ Gamma "
    "′ prime ± pm ¬ neg ÷ div ← leftarrow ⇔ Leftrightarrow ⊂ subset ⊥ perp √ surd ∼ sim ≡ equiv ∇ nabla ϕ phi "
    "♠ spadesuit ♥ heartsuit ♦ diamondsuit ♣ clubsuit"
)
SYMBOLS = {character: rf"\{name} " for name, character in GREEK.items()}
SYMBOLS |= {character: rf"\{name} " for character, name in re.findall(r"(\S) (\w+)", _NAMED)}
SYMBOLS |= {"−": "-", "″": r"\prime\prime ", "ℝ": r"\mathbb{R}", "ℤ": r"\mathbb{Z}", "ε": r"\varepsilon "}
_MATH = str.maketrans(
    SYMBOLS | {"{": r"\lbrace ", "}": r"\rbrace ", "|": r"\vert ", "~": r"\sim ", "#": r"\#", "%": r"\%", " ": r"\,"}
)
_OWN_COMMANDS = {Atom("relation", "|"): r" \mid ", Atom("operator", "mod"): r" \bmod ", Atom("comma", ":"): r" \colon "}
_OWN_COMMANDS |= {Atom("large", "arg min"): r"\arg\min ", Atom("large", "plim"): r"\operatorname*{plim}"}
_OWN_COMMANDS |= {Atom("relation", "→ᴾ"): r"\xrightarrow{P}", Atom("relation", "→ᵈ"): r"\xrightarrow{d}"}
_OWN_COMMANDS |= {Atom("large", "arg max"): r"\arg\max ", PAUSE: r",\; "}
_OPERATORS: tuple[str, ...] = (
    "ln",
    "log",
    "exp",
    "sin",
    "cos",
    "tan",
    "arcsin",
    "arccos",
    "arctan",
    "max",
    "min",
    "lim",
)
_OPERATORS += ("sup", "inf")
# TeX spaces its operators by itself.
_OPERATOR = rf"\\(?:{'|'.join(_OPERATORS)}|sum|prod|int)(?![a-z])"
_NEEDLESS_SPACE = re.compile(rf" (?=[}}),])|\\,(?={_OPERATOR})|({_OPERATOR} )\\,")
# After these, TeX would space a minus sign as a subtraction.
_FALSE_SUBTRACTION = re.compile(r"(\0}|\\; ?|\\colon |\\\\ {}|\\vert |\\bigg?[(\[])-(?! )")
# Characters of a label that are set as symbols, because not every reader takes them inside \text.
_OUTSIDE_TEXT = SYMBOLS | {"\\": r"\backslash ", "^": r"\wedge ", "~": r"\sim ", "|": r"\vert ", "<": "<", ">": ">"}
_OUTSIDE_TEXT |= {"{": r"\lbrace ", "}": r"\rbrace "} | {character: "\\" + character for character in "#$%&_"}
_TEXT = re.compile(f"([{re.escape(''.join(_OUTSIDE_TEXT))}])")


def box_latex(box: Box) -> str:
    """A box as the inside of `$...$`, with its spaces tidied."""
    spaced = _FALSE_SUBTRACTION.sub(r"\1{-}", re.sub(r" +", " ", _tex(box)))
    return _NEEDLESS_SPACE.sub(r"\1", spaced).replace("\0", " ").strip()


def _tex(box: Box) -> str:
    match box:
        case Atom():
            return _atom(box)
        case BoxRow(items):
            return "".join(map(_tex, items))
        case Fenced(left, body, right):
            before, after = (r"\left", r"\right") if is_tall(body) else ("", "")
            return before + left.translate(_MATH) + _tex(body) + after + right.translate(_MATH)
        case Stack(top, bottom, bar, small):
            return rf"\{'t' if small else ''}{'frac' if bar else 'binom'}{{{_part(top)}}}{{{_part(bottom, below=bar)}}}"
        case Scripts(Scripts(Atom() as letter, None, upper), lower, None):
            # A critical point of χ² has its level under the 2.
            return _tex(Scripts(letter, lower, upper))
        case Scripts(base, lower, upper):
            core = _tex(base).rstrip() if isinstance(base, Atom | Fenced | Accent) else f"{{{_tex(base)}}}"
            return core + "".join(f"{mark}{{{_tex(part)}}}" for mark, part in (("_", lower), ("^", upper)) if part)
        case Radical(body):
            return rf"\sqrt{{{_tex(body)}}}"
        case Accent(base, mark):
            marked = base.base if isinstance(base, Accent) and base.mark == mark else base
            wide = not (isinstance(marked, Atom) and len(marked.text) == 1)
            command = ("widehat" if mark == "hat" else "overline") if wide else mark
            return rf"\{command}{{{_tex(base)}}}"
    return _array(box)


def _part(box: Box, *, below: bool = False) -> str:
    """A part of a fraction, with its own stacks at full size and, `below` the rule, with room over its bars."""
    text = _tex(box).replace(r"\frac{", r"\dfrac{")
    # pandoc does not read \dbinom.
    text = rf"\displaystyle {text}" if r"\binom{" in text else text
    return rf"\overset{{}}{{{text}}}" if below and re.search(r"\\(bar|overline){", text) and not is_tall(box) else text


def _array(array: Array) -> str:
    name = "pmatrix" if array.kind == "matrix" else "cases"
    tall = any(is_tall(cell) for line in array.rows for cell in line)
    rows = [" & ".join(map(_full_size, line)) for line in array.rows]
    return rf"\begin{{{name}}} " + (r" \\[2ex] " if tall else r" \\ {}").join(rows) + rf" \end{{{name}}}"


def _full_size(cell: Box) -> str:
    return rf"\displaystyle {_tex(cell)}" if is_tall(cell) else _tex(cell)


def _atom(atom: Atom) -> str:
    if atom in _OWN_COMMANDS:
        return _OWN_COMMANDS[atom]
    if atom.kind == "text" or (atom.kind == "letter" and not atom.text.isascii() and atom.text not in SYMBOLS):
        return _text(atom.text)
    text = atom.text.translate(_MATH)
    match atom.kind:
        case "word" | "large" if text in _OPERATORS:
            return rf"\{text} "
        case "word":
            return rf"\mathrm{{{text}}}"
        case "letter" if len(atom.text) > 1:
            return rf"\mathit{{{text}}}"
        case "operator" | "relation":
            return f" {text} "
        case "comma":
            return f"{text} "
        case "fence" | "tall":
            return rf"\{'big' if atom.kind == 'fence' else 'bigg'}{text}"
    return text


def _text(text: str) -> str:
    if text.isspace():
        # The empty group makes a sign after an indent binary.
        return r"\quad " * (len(text) // 2) + "{}" if text[1:] else r"\;"
    parts = _TEXT.split(printable(text))
    # A zero stands for a space that `box_latex` must keep.
    words = (r"\text{" + part.replace(" ", "\0") + "}" if part else "" for part in parts[::2])
    # TeX would make one dash or quotation mark of two characters.
    words = (re.sub(r"([-,'`])(?=\1)|[!?](?=`)", r"\g<0>}\\text{", word) for word in words)
    # xeCJK drops a space that follows a Chinese character there.
    words = (re.sub("(?<=[^\x00-\x7f])\0}$", r"}\\;", word) for word in words)
    symbols = (*(f"{{{_OUTSIDE_TEXT[part]}}}" for part in parts[1::2]), "")
    return "".join(word + symbol for word, symbol in zip(words, symbols, strict=True))


def display_latex(display: Display) -> str:
    """A displayed formula, whose lines are aligned."""
    if len(display.rows) == 1 and display.rows[0][0] == EMPTY:
        return box_latex(display.rows[0][1])
    lines = [f"{box_latex(left)} &{box_latex(right)}".strip() for left, right in display.rows]
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"
