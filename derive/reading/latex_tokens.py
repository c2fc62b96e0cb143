"""LaTeX to tokens: macros expanded, and all that only affects the look taken out."""

import re
from collections.abc import Iterator, Mapping

from ellipsym.derive.reading.syntax import BRACKETS, MAX_DEPTH, MAX_LENGTH, Fault, Token
from ellipsym.derive.reading.tokens import GREEK, OTHER, other_tokens


def _commands(names: str) -> set[str]:
    return {"\\" + name for name in names.split()}


_RAW = re.compile(
    r"(?P<space>\s+|~|%[^\n]*\n|\\label\{[^{}]*\})"
    r"|(?P<command>\\(?:begin|end)\s*\{[A-Za-z*]+\}|\\\\(?:\[[-0-9.]+[a-z]{2}\])?|\\operatorname\*"
    r"|\\[A-Za-z]+|\\.|#[1-9])"
    r"|(?P<number>[0-9]+(?:\.[0-9]+)?|\.[0-9]+)|(?P<letters>[A-Za-z]+)|(?P<stop>\.)"
    rf"|(?P<other>{OTHER})",
    re.DOTALL,
)
_SPACING = _commands(", ; : ! > quad qquad enspace thinspace") | {"\\ ", "\\\n"}
_SILENT = _commands("displaystyle textstyle scriptstyle limits nolimits nonumber notag allowbreak middle")
_SILENT |= _commands("rm bf it cal normalsize small ensuremath mathop mathord")
_SILENT_WITH_ARGUMENT = _commands("tag hspace phantom vphantom hphantom")
_SIZES = re.compile(r"\\(?:m?left|m?right|[bB]igg?[lrm]?)")
_LAYOUT = re.compile(
    r"\\(?:begin|end)\{(?:equation|align|aligned|split|multline|gather|gathered|eqnarray)\*?\}"
)
_WORD_FONTS = _commands("mathrm operatorname operatorname* text textrm textnormal textit mathit mbox mathsf")
_FONTS = _commands("mathbf bm boldsymbol textbf pmb mathcal mathbb mathscr mathfrak")
_ACCENTS = {"\\hat": "hat", "\\widehat": "hat", "\\bar": "bar", "\\overline": "bar", "\\tilde": "tilde"}
_ACCENTS |= {"\\widetilde": "tilde", "\\check": "check"}
_NAMES = {"\\" + name: name for name in GREEK.values()}
_NAMES |= {"\\var" + name: name for name in ("epsilon", "phi", "theta", "rho", "sigma", "kappa", "Gamma")}
_NAMES |= {"\\infty": "oo", "\\ell": "ell", "\\top": "T", "\\intercal": "T", "\\dagger": "H"}
_NAMES |= {"\\Re": "re", "\\Im": "im", "\\land": "and", "\\wedge": "and", "\\lor": "or", "\\vee": "or"}
_NAMES |= {
    command: command[1:]
    for command in _commands(
        "exp log ln sin cos tan cot sec csc sinh cosh tanh coth sech csch arcsin arccos arctan min max det Pr"
    )
}
_SYMBOLS = {
    command: symbol
    for symbol, names in {
        "*": "cdot times ast",
        "/": "div",
        "<=": "le leq leqslant",
        ">=": "ge geq geqslant",
        "!=": "ne neq",
        "<": "lt",
        ">": "gt",
        "=": "triangleq coloneqq equiv",
        "->": "to rightarrow",
        "in": "in",
        "⊗": "otimes",
        "'": "prime",
        "|": "vert mid",
        "||": "| Vert lVert rVert",
        "\\{": "{ lbrace",
        "\\}": "} rbrace",
        "[": "lbrack",
        "]": "rbrack",
        "_": "_",
    }.items()
    for command in _commands(names)
}


def latex_tokens(source: str, start: int, stop: int, macros: Mapping[str, str]) -> list[Token]:
    """The tokens of source[start:stop]. `macros` maps a command to its body, with #1 to #9 in it."""
    tokens = _without_layout(_tidied(_expanded(list(_raw(source, start, stop)), macros)))
    while tokens and tokens[-1].text in (".", ",", ";"):
        tokens.pop()
    return _without_crossed_braces(tokens)


def _raw(source: str, start: int, stop: int) -> Iterator[Token]:
    for match in _RAW.finditer(source, start, stop):
        kind, text, place = str(match.lastgroup), match.group(), match.start()
        spaced = source[place - 1 : place].isspace()
        if kind == "other":
            yield from other_tokens(text, place, spaced, "{}")
        elif kind == "command":
            text = "\\\\" if text.startswith("\\\\") else re.sub(r"\s+\{", "{", text)
            yield Token(kind, text, place, spaced)
        elif kind != "space":
            yield Token(kind, text, place, spaced)


def _take_argument(pending: list[Token], owner: Token) -> list[Token]:
    """Pop one TeX argument from the reversed list `pending`."""
    if not pending:
        raise Fault(owner.place, f"{owner.text} lacks its argument.")
    first = pending.pop()
    if first.kind in ("letters", "number") and len(first.text) > 1:
        pending.append(first._replace(text=first.text[1:], place=first.place + 1))
        return [first._replace(text=first.text[0])]
    if first.text != "{":
        return [first]
    taken: list[Token] = []
    depth = 1
    while pending:
        depth += {"{": 1, "}": -1}.get(pending[-1].text, 0)
        taken.append(pending.pop())
        if depth == 0:
            return taken[:-1]
    raise Fault(first.place, "This '{' is never closed.")


def _expanded(tokens: list[Token], macros: Mapping[str, str]) -> list[Token]:
    done: list[Token] = []
    pending, budget = tokens[::-1], MAX_LENGTH
    while pending:
        token = pending.pop()
        if token.kind != "command" or token.text not in macros:
            done.append(token)
            continue
        body = macros[token.text]
        count = max(map(int, re.findall("#([1-9])", body)), default=0)
        arguments = {f"#{n + 1}": _take_argument(pending, token) for n in range(count)}
        try:
            pieces = list(_raw(body, 0, len(body)))
        except Fault as fault:
            raise Fault(token.place, f"In the macro {token.text}: {fault}") from None
        for piece in reversed(pieces):
            filled = arguments.get(piece.text, [piece._replace(place=token.place)])
            pending.extend(reversed(filled))
            budget -= len(filled) + 1
            if budget < 0:
                raise Fault(token.place, f"The macro {token.text} expands without end, or too far.")
    return done


def _tidied(tokens: list[Token], depth: int = 0) -> list[Token]:
    done: list[Token] = []
    pending = tokens[::-1]
    while pending:
        token = pending.pop()
        text = token.text
        if depth > MAX_DEPTH:
            raise Fault(token.place, f"The formula is nested more than {MAX_DEPTH} deep.")
        if text in _SPACING and pending:
            pending[-1] = pending[-1]._replace(spaced=True)
        elif text in _SILENT_WITH_ARGUMENT:
            _take_argument(pending, token)
        elif _SIZES.fullmatch(text):
            pending.extend(reversed(_delimiter(token, _take_argument(pending, token))))
        elif text in _WORD_FONTS or text in _FONTS or text in _ACCENTS:
            done.extend(_styled(token, _take_argument(pending, token), depth))
        elif text == "{" and pending and pending[-1].text == "}" and not _wants_argument(done):
            pending.pop()
        elif text in _NAMES:
            done.append(token._replace(kind="name", text=_NAMES[text]))
        elif text in _SYMBOLS:
            done.append(token._replace(kind="symbol", text=_SYMBOLS[text]))
        elif text not in _SILENT and text not in _SPACING and not _LAYOUT.fullmatch(text):
            done.append(token)
    return done


def _wants_argument(before: list[Token]) -> bool:
    return bool(before) and (before[-1].kind == "command" or before[-1].text in ("^", "_"))


def _delimiter(size: Token, argument: list[Token]) -> list[Token]:
    """What follows \\left or \\big. A bar keeps its side, so that nested ones pair up."""
    texts = [token.text for token in argument]
    if texts == ["|"] and size.text.endswith(("left", "right")):
        return [size._replace(text="\\lvert" if size.text.endswith("left") else "\\rvert")]
    return [] if texts == ["."] else argument


def _styled(style: Token, argument: list[Token], depth: int) -> list[Token]:
    """Upright letters make words. Other fonts are dropped, and an accent joins the name: xhat."""
    if style.text in _WORD_FONTS:
        argument = [token._replace(kind="name") if token.kind == "letters" else token for token in argument]
        argument = [token for token in argument if token.text != ":"]
    content = _tidied(argument, depth + 1)
    if len(content) == 1 and content[0].kind in ("name", "letters"):
        name = content[0].text + _ACCENTS.get(style.text, "")
        upright_e = name == "e" and style.text in _WORD_FONTS
        return [Token("name", "EulerNumber" if upright_e else name, style.place, style.spaced)]
    if style.text in _ACCENTS:
        raise Fault(style.place, f"{style.text} goes on one letter.")
    return content


def _without_layout(tokens: list[Token]) -> list[Token]:
    """Drop & and \\\\ where they only break a long line, and the columns of an array."""
    kept: list[Token] = []
    pending, tables = tokens[::-1], 0
    while pending:
        token = pending.pop()
        tables += token.text.startswith("\\begin") - token.text.startswith("\\end")
        if token.text == "\\begin{array}":
            if [option.text for option in pending[-2:]] == ["]", "["]:
                del pending[-2:]
            _take_argument(pending, token)
        if tables > 0 or token.text not in ("&", "\\\\"):
            kept.append(token)
    return kept


def _without_crossed_braces(tokens: list[Token]) -> list[Token]:
    """Drop invisible braces that cross a bracket, as in \\Gamma({N/2s)}, or only wrap a subscripted name."""
    dropped: set[int] = set()
    opened: list[tuple[int, int]] = []
    brackets = 0
    for position, token in enumerate(tokens):
        brackets += (token.text in BRACKETS) - (token.text in BRACKETS.values())
        if token.text == "{":
            opened.append((position, brackets))
        elif token.text == "}" and opened:
            start, brackets_before = opened.pop()
            before = tokens[max(0, start - 1) : start]
            subscripted = position == start + 2 and [t.text for t in tokens[position + 1 :][:1]] == ["_"]
            if (brackets != brackets_before or subscripted) and not _wants_argument(before):
                dropped |= {start, position}
    return [token for position, token in enumerate(tokens) if position not in dropped]
