"""Any text as LaTeX that pdflatex can set with its default fonts."""

import re
import unicodedata

from parge.report.wording import printable

# XeTeX and LuaTeX read any character. pdflatex would stop at most, so it shows the code point.
CHARACTER_MACRO = r"\providecommand{\pargechar}[2]{\ifdefined\Umathchar#1\else{\tiny[U+#2]}\allowbreak\fi}"

_CODE_POINT_WIDTH = 7
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa mu nu xi pi rho sigma tau upsilon "
    "phi chi psi omega Gamma Delta Theta Xi Pi Sigma Upsilon Phi Psi Omega"
)
_REPLACEMENTS = {
    **{character: "\\" + character for character in "&%$#_{}"},
    # After the end of a row, these would be read as its arguments.
    **{character: "{" + character + "}" for character in "[]*"},
    **{
        unicodedata.lookup(f"GREEK {'SMALL' if name.islower() else 'CAPITAL'} LETTER {name}"): f"$\\{name}$"
        for name in _GREEK.split()
    },
    "\N{GREEK SMALL LETTER LAMDA}": r"$\lambda$",
    "\N{GREEK CAPITAL LETTER LAMDA}": r"$\Lambda$",
    "\N{DAGGER}": r"$^\dagger$",
    "\N{SUPERSCRIPT TWO}": "$^2$",
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
}
_KNOWN_TO_LATEX = "ßøØæÆœŒłŁ±°µ\N{MULTIPLICATION SIGN}\N{EN DASH}\N{EM DASH}\N{LATIN SMALL LETTER DOTLESS I}"
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_NOT_PLAIN = re.compile("[^0-9A-Za-z .()]")
_LIGATURE = re.compile(r"([-'])(?=\1)")


def latex_text(text: str) -> str:
    text = unicodedata.normalize("NFC", printable(text))
    return _LIGATURE.sub(r"\1{}", _NOT_PLAIN.sub(lambda match: _character(match[0]), text))


def set_width(text: str) -> int:
    """About how many digits wide pdflatex sets `text`."""
    code_points = 0 if text.isascii() else latex_text(text).count(r"\pargechar")
    return len(text) + _CODE_POINT_WIDTH * code_points


def _character(character: str) -> str:
    if character in _REPLACEMENTS:
        return _REPLACEMENTS[character]
    if character.isascii() or character in _KNOWN_TO_LATEX:
        return character
    parts = unicodedata.normalize("NFD", character)
    if parts[0].isascii() and parts[1:] in _ACCENTS:
        return f"\\{_ACCENTS[parts[1]]}{{{parts[0]}}}"
    return f"\\pargechar{{{character}}}{{{ord(character):04X}}}"
