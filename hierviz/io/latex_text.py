"""A user's text as pdflatex can set it with no package, and how wide it will be."""

import re
import unicodedata

from anyascii import anyascii

NOT_IN_A_NUMBER = (
    r"(?!(?<=\d)(?:[\d%]|\.\d|,\d{3}|e-?\d)"
    r"|(?<=\d,)\d{3}|(?<=\d\.)\d|(?<=\de)-?\d|(?<=\de-)\d|(?<=(?<!\w)[-−+])\d)"
)
"""A pattern for where a line may end: not within 1,000, -0.5, 1e-3 or 90%."""


def _greek_command(letter: str) -> str:
    name = unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")
    return name.title() if letter.isupper() else name.lower()


_SIGNS = {"±": "pm", "≥": "geq", "≤": "leq", "≠": "neq", "≈": "approx", "×": "times", "·": "cdot"}
_SIGNS |= {"→": "to", "←": "gets", "↓": "downarrow", "∞": "infty", "†": "dagger", "ε": "varepsilon"}
_SIGNS |= {"µ": "mu", "$": "$"}
_SIGNS |= {letter: _greek_command(letter) for letter in "αβγδζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"}
_COMMANDS = (
    {letter: f"\\{letter}" for letter in "&%#_"}
    | {sign: f"$\\{name}$" for sign, name in _SIGNS.items()}
    | {"\\": r"$\backslash$", "{": r"$\{$", "}": r"$\}$", "|": "$|$", "<": "$<$", ">": "$>$"}
    | {"~": r"\textasciitilde{}", "^": r"\textasciicircum{}", '"': r'\texttt{"}'}
    | {"[": "{[}", "]": "{]}", "*": "{*}", "`": "{}`", "‘": "{}`", "’": "'", "“": "{}``", "”": "''"}
    | {"−": "$-$", "–": r"\textendash{}", "—": r"\textemdash{}", "°": r"$^\circ$", "²": "$^2$", "³": "$^3$"}
    | {"ß": r"\ss{}", "æ": r"\ae{}", "ø": r"\o{}", "ł": r"\l{}", "Æ": r"\AE{}", "Ø": r"\O{}", "Ł": r"\L{}"}
)
_ACCENTS = {
    unicodedata.normalize("NFD", letter)[1]: command
    for letter, command in zip("àáâãāăȧäåőčç", "`'^~=u.\"rHvc", strict=True)
}
# Of Computer Modern, in em, rounded up. Any other letter is taken to be as wide as an m.
_WIDTHS = {
    letter: width
    for width, letters in {
        0.28: "il.,:;![]'`|",
        0.39: " fjrstI()-",
        0.5: '0123456789acegoz_?/*$"',
        0.56: "bdhknpquvxyJS",
        0.78: "wABCDEFGHKLNOPQRTUVXYZ@&+−±=<>",
        1.03: "MWÆ—→←∞",
    }.items()
    for letter in letters
}
_WIDTH_OF_M = 0.84


def settable(text: str) -> str:
    """On one line, and with Latin letters in place of any that the standard fonts lack.

    >>> settable("Café α,  Москва 猫")
    'Café α, Moskva Mao'
    """
    spelt = "".join(letter if _command(letter) else anyascii(letter) for letter in tidied(text))
    return tidied("".join(filter(str.isprintable, spelt)))


def tidied(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))


def escaped(text: str) -> str:
    r"""Of a `settable` text. The result is ASCII.

    >>> print(escaped("50% café --lr"))
    50\% caf\'{e} -{}-lr
    """
    return re.sub("-(?=-)", "-{}", "".join(map(_command, text)))


def width_of(text: str) -> float:
    """Of a `settable` text, in em."""
    return sum(_WIDTHS.get(unicodedata.normalize("NFD", letter)[0], _WIDTH_OF_M) for letter in text)


def _command(letter: str) -> str:
    """Empty if there is none."""
    if letter in _COMMANDS:
        return _COMMANDS[letter]
    base, *accents = list(unicodedata.normalize("NFD", letter))
    if base.isascii() and base.isalpha() and len(accents) == 1 and accents[0] in _ACCENTS:
        return f"\\{_ACCENTS[accents[0]]}{{{base}}}"
    return letter if letter.isascii() else ""
