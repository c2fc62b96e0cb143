"""Any text as ASCII LaTeX that pdflatex sets in any font encoding."""

import re
import unicodedata

from ellipsym.derive.printing import GREEK

_TEXT = (
    {character: "\\" + character for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "`": r"\`{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': "''", "[": "{[}", "]": "{]}"}
    | {"–": "--", "—": "---", "‘": "`", "’": "'", "“": "``", "”": "''", "…": r"\dots{}", "\xa0": "~"}
    | {"ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}", "æ": r"\ae{}", "Æ": r"\AE{}", "œ": r"\oe{}", "Œ": r"\OE{}"}
    | {"ł": r"\l{}", "Ł": r"\L{}", "ı": r"\i{}", "§": r"\S{}"}
)
_MATH = {character: "\\" + name for character, name in GREEK.items()} | dict(
    zip(
        "≤≥≠≈±×·−∞√∫∑∏∈→⊗∝∇∂‖′°",
        r"""\le \ge \ne \approx \pm \times \cdot - \infty \surd \int \sum \prod \in \to \otimes \propto
        \nabla \partial \| ' ^{\circ}""".split(),  # noqa: SIM905
        strict=True,
    )
)
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
#: In a typewriter face these stand at their ASCII places, whatever the encoding.
_TYPEWRITTEN = frozenset('\\{}_~^"<>|$')
_LONGEST_WORD = 20


def escape(text: str, *, typewriter: bool = False) -> str:
    """A character that pdflatex has no glyph for prints as its code point, U+4E2D."""
    text = re.sub(r"[^\S\xa0]+", " ", unicodedata.normalize("NFC", text))
    words = (_word(word, typewriter) for word in text.split(" "))
    joined = " ".join(words)
    return re.sub(
        r"\\ensuremath\{([_^])\{([^{}]*)\}\}(?:\\ensuremath\{\1\{([^{}]*)\}\})",
        r"\\ensuremath{\1{\2\3}}",
        joined,
    )


def escape_math(tex: str) -> str:
    """LaTeX mathematics, with any letter outside ASCII made safe."""
    return re.sub(r"[^\n -~]", lambda found: rf"\text{{{escape(found[0])}}}", tex)


def _word(word: str, typewriter: bool) -> str:
    if not typewriter and word.startswith('"') and len(word) > 1:
        word = "“" + word[1:]
    spelt = [_character(character, typewriter) for character in word]
    spelt = [each + "{}" * (word[i : i + 2] == "--") for i, each in enumerate(spelt)]
    if len(word) <= _LONGEST_WORD and "U+" not in "".join(spelt):
        return "".join(spelt)
    return r"\allowbreak{}".join("".join(spelt[i : i + 4]) for i in range(0, len(spelt), 4))


def _character(character: str, typewriter: bool) -> str:
    if typewriter and character in _TYPEWRITTEN:
        return rf"\symbol{{{ord(character)}}}"
    if character in _TEXT:
        return _TEXT[character]
    if character in _MATH:
        return rf"\ensuremath{{{_MATH[character]}}}"
    if character.isascii() and character.isprintable():
        return character
    plain = unicodedata.normalize("NFKD", character)
    if script := {"<super>": "^", "<sub>": "_"}.get(unicodedata.decomposition(character).split(" ")[0]):
        inside = _MATH.get(plain, plain)
        if inside.isascii():
            return rf"\ensuremath{{{script}{{{inside}}}}}"
    if len(plain) == 2 and plain[0].isascii() and plain[0].isalpha() and plain[1] in _ACCENTS:
        return rf"\{_ACCENTS[plain[1]]}{{{plain[0]}}}"
    if plain != character and all(c in _MATH or c.isascii() for c in plain):
        return "".join(_character(c, typewriter) for c in plain)
    return f"{{[U+{ord(character):04X}]}}"
