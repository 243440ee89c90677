"""Boxes as MathML, kept to the core that browsers draw by themselves."""

from html import escape

from symprob.render.typeset import boxes
from symprob.render.typeset.boxes import Accent, Array, Atom, Box, BoxRow, Fenced, Radical, Scripts, Stack
from symprob.render.typeset.characters import printable

_TIGHT = ' lspace="0" rspace="0"'


def box_mathml(box: Box) -> str:
    """A box as one MathML element."""
    match box:
        case Atom():
            return _atom(box)
        case BoxRow(items):
            return f"<mrow>{''.join(map(box_mathml, items))}</mrow>"
        case Fenced(left, body, right):
            return _fenced(left, box_mathml(body), right, grown=boxes.is_tall(body))
        case Stack(top, bottom, True, small):
            return f"<mfrac{' displaystyle=false' if small else ''}>{box_mathml(top)}{box_mathml(bottom)}</mfrac>"
        case Stack(top, bottom):
            return _fenced("(", f'<mfrac linethickness="0">{box_mathml(top)}{box_mathml(bottom)}</mfrac>', ")")
        case Scripts(base, lower, Atom("sign", "′" | "″") as prime):
            # The character is raised already.
            return box_mathml(BoxRow((Scripts(base, lower) if lower else base, prime)))
        case Scripts(base, lower, upper):
            below, above = ("under", "over") if boxes.has_limits_above(base) else ("sub", "sup")
            tag = f"m{below if lower else ''}{above if upper else ''}"
            return f"<{tag}>{''.join(box_mathml(part) for part in (base, lower, upper) if part)}</{tag}>"
        case Radical(body):
            return f"<msqrt>{box_mathml(body)}</msqrt>"
        case Accent(base, mark):
            return f'<mover accent="true">{box_mathml(base)}<mo>{"ˆ" if mark == "hat" else "¯"}</mo></mover>'
    return _array(box)


def _fenced(left: str, body: str, right: str, *, grown: bool = True) -> str:
    start, end = (f'<mo stretchy="{str(grown).lower()}"{_TIGHT}>{sign}</mo>' if sign else "" for sign in (left, right))
    return f"<mrow>{start}{body}{end}</mrow>"


def _table(rows: tuple[tuple[Box, ...], ...], kind: str) -> str:
    lines = ("".join(f"<mtd>{box_mathml(cell)}</mtd>" for cell in line) for line in rows)
    return f'<mtable class="{kind}" displaystyle="true">{"".join(f"<mtr>{line}</mtr>" for line in lines)}</mtable>'


def _array(array: Array) -> str:
    left, right = ("(", ")") if array.kind == "matrix" else ("{", "")
    return _fenced(left, _table(array.rows, array.kind), right)


def _atom(atom: Atom) -> str:
    text = escape(printable(atom.text))
    if not text.strip():
        return f'<mspace width="{len(text) / 2 if text[1:] else len(text) / 6:.2f}em"></mspace>'
    match atom.kind:
        case "number":
            return f"<mn>{text}</mn>"
        case "letter" if text in "ΓΔΘΛΞΠΣΦΨΩ":
            return f'<mi mathvariant="normal">{text}</mi>'
        case "letter" if len(text) > 1:
            return f'<mi class="name">{text}</mi>'
        case "letter" | "word":
            return f"<mi>{text}</mi>"
        case "text":
            return f"<mtext>{text.replace(' ', '&#160;')}</mtext>"
        case "sign" | "fence":
            return f'<mo stretchy="false"{_TIGHT}>{text}</mo>'
        case "tall":
            return f'<mo stretchy="false" mathsize="200%"{_TIGHT}>{text}</mo>'
        case "comma":
            return f'<mo lspace="0" rspace="{0.2 * len(text):.1f}em">{text.strip()}</mo>'
        case "large":
            return f"<mo{_TIGHT}>{text}</mo>"
    space = "0.28em" if atom.kind == "relation" else "0.22em"
    return f'<mo stretchy="false" lspace="{space}" rspace="{space}">{text.replace("~", "∼")}</mo>'


def inline_mathml(box: Box, *, large: bool = False) -> str:
    return f"<math{' displaystyle=true' if large else ''}>{box_mathml(box)}</math>"
