"""What LaTeX adds to the grammar: fractions, scripts, cases, matrices and special functions' notation."""

import re
from collections.abc import Callable
from dataclasses import replace

from ellipsym.derive.errors import suggestion
from ellipsym.derive.reading.parser import KEYWORDS, Parser, call, joined
from ellipsym.derive.reading.syntax import BRACKETS, Fault, Node, Token
from ellipsym.derive.reading.tokens import GREEK

FRACTIONS = ("\\frac", "\\dfrac", "\\tfrac", "\\cfrac", "\\nicefrac", "\\sfrac")
BINOMIALS = ("\\binom", "\\dbinom", "\\tbinom")
ROUNDINGS = {"\\lfloor": ("\\rfloor", "floor"), "\\lceil": ("\\rceil", "ceiling")}
TABLES = re.compile(r"\\begin\{(d?cases\*?|array|[pb]?matrix)\}")
CLOSING_COMMANDS = ("\\\\", "\\rvert", "\\rfloor", "\\rceil", "\\over")
PARAMETER_SEPARATORS = (",", ";", "|", "\\\\", "\\begin{matrix}", "\\end{matrix}")
CONDITION_WORDS = ("if", "for", "when")
OTHERWISE_WORDS = ("otherwise", "else", "elsewhere")
KNOWN_COMMANDS = (*FRACTIONS, *BINOMIALS, "\\sqrt", "\\int", "\\exp", "\\log", "\\cdot", "\\left", "\\right")


class LatexParser(Parser):
    keywords = KEYWORDS + CONDITION_WORDS + OTHERWISE_WORDS

    def __init__(self, tokens: list[Token], end: int, is_function: Callable[[str], bool]) -> None:
        self.is_function = is_function
        super().__init__([letter for token in tokens for letter in self.spelt(token)], end, is_function)
        self.integrals = 0

    def spelt(self, token: Token) -> list[Token]:
        """A run of letters is a product, unless it spells a function."""
        if token.kind != "letters":
            return [token]
        if token.text in GREEK.values() and token.text not in ("mu", "nu", "xi"):
            raise Fault(token.place, f"In LaTeX this is a product of letters. Write \\{token.text}.")
        if self.is_function(token.text) and len(token.text) > 2:
            return [token._replace(kind="name")]
        return [
            Token("name", letter, token.place + offset, token.spaced and offset == 0)
            for offset, letter in enumerate(token.text)
        ]

    def factor_follows(self, last: Node) -> bool:
        if self.integrals and self.next.text == "d" and self.pending[-2].kind == "name":
            return False
        if self.next.kind == "command":
            return self.next.text not in CLOSING_COMMANDS and not self.next.text.startswith("\\end")
        return self.next.text == "{" or self.hypergeometric_follows() or super().factor_follows(last)

    def check_neighbour(self, last: Node) -> None:
        if last.kind != "number":
            return
        super().check_neighbour(last)
        following = "".join(token.text for token in self.pending[:-4:-1])
        if re.match(r"[eE][-+]?[0-9]", following) and not self.next.spaced:
            raise Fault(self.next.place, "This is ambiguous in LaTeX. Write a power of ten as 10^{-9}.")

    def product(self) -> Node:
        product = super().product()
        for factor in product.parts if product.kind == "product" else ():
            self.require_visible(factor.parts[0] if factor.kind == "reciprocal" else factor)
        return product

    def signed(self, operand: Callable[[], Node]) -> Node:
        value = super().signed(operand)
        if value.kind == "negative":
            self.require_visible(value.parts[0])
        return value

    def require_visible(self, operand: Node) -> None:
        if operand.kind == "group" and operand.text == "{" and operand.parts[0].kind == "sum":
            raise Fault(operand.place, "This is ambiguous: braces do not show in print. Use brackets.")

    def denominator(self, numerator: Node) -> Node:
        """N/2s is N/(2s), as journals set it. 1/2s, N/2 s and a/bc stay ambiguous."""
        if self.next.kind != "number" or numerator.ungrouped.kind == "number":
            return super().denominator(numerator)
        factors = [self.power()]
        while self.factor_follows(factors[-1]):
            token = self.next
            factors.append(self.power())
            base = factors[-1].parts[0] if factors[-1].kind == "power" else factors[-1]
            if token.spaced or base.kind != "name" or base.text in ("e", "EulerNumber"):
                raise Fault(token.place, "It is ambiguous whether this is below the '/'. Use \\frac.")
        return joined("product", factors)

    def power(self) -> Node:
        base = self.factorial(self.primary())
        if self.next.text == "_" and base.kind == "group" and not self.hypergeometric_follows():
            base = call("RisingFactorial", self.pending.pop().place, base, self.argument())
        return self.raised(base, self.superscript()) if self.next.text == "^" else base

    def raised(self, base: Node, exponent: Node) -> Node:
        self.require_visible(base)
        if self.next.text == "^":
            raise Fault(self.next.place, "A double superscript is ambiguous. Add braces.")
        return Node("power", exponent.place, parts=(base, exponent))

    def superscript(self) -> Node:
        caret = self.pending.pop()
        if self.accept_all("*") or self.accept_all("{", "*", "}"):
            return Node("name", caret.place, "*")
        if self.next.kind == "number" and len(self.next.text) > 1:
            raise Fault(self.next.place, "This is ambiguous: LaTeX raises only the first digit. Add braces.")
        return self.argument()

    def accept_all(self, *texts: str) -> bool:
        found = tuple(token.text for token in self.pending[: -len(texts) - 1 : -1]) == texts
        if found:
            del self.pending[-len(texts) :]
        return found

    def argument(self) -> Node:
        """One TeX argument: a group in braces, or a single token."""
        token = self.next
        if token.kind == "number" and len(token.text) > 1 and token.text.isdigit():
            self.pending[-1] = token._replace(text=token.text[1:], place=token.place + 1)
            return Node("number", token.place, token.text[0])
        if token.kind in ("name", "number"):
            return Node(token.kind, token.place, self.pending.pop().text)
        if token.text == "{":
            return self.braced().parts[0]
        if token.kind == "command":
            return self.primary()
        raise Fault(token.place, "LaTeX needs an argument in braces here, as in t^{-1}.")

    def braced(self) -> Node:
        opener = self.pending.pop()
        with self.nested("}"):
            inside = self.condition()
            if bar := self.accept("\\over"):
                inside = _fraction(bar.place, inside, self.sum())
        self.close(opener, "}")
        return Node("group", opener.place, "{", (inside,))

    def primary(self) -> Node:
        token = self.next
        if token.text == "{":
            return self.braced()
        if self.hypergeometric_follows():
            return self.hypergeometric()
        if token.text == "\\{" and TABLES.fullmatch(self.pending[-2].text):
            self.pending.pop()
            return self.cases(self.pending.pop())
        if token.kind != "command" or token.text in (*CLOSING_COMMANDS, "\\lvert"):
            return super().primary()
        with self.nested():
            return self.command(self.pending.pop())

    def command(self, token: Token) -> Node:
        if token.text in FRACTIONS:
            return _fraction(token.place, self.argument(), self.argument())
        if token.text in BINOMIALS:
            return call("binomial", token.place, self.argument(), self.argument())
        if token.text == "\\sqrt":
            degree = self.bracketed() if self.next.text == "[" else ()
            return call("root" if degree else "sqrt", token.place, self.argument(), *degree)
        if token.text == "\\int":
            return self.integral(token)
        if token.text in ROUNDINGS:
            inside = self.sum()
            self.close(token, ROUNDINGS[token.text][0])
            return call(ROUNDINGS[token.text][1], token.place, inside)
        if TABLES.fullmatch(token.text):
            return self.cases(token) if "cases" in token.text else self.table(token, self.matrix_row)
        known = [*KNOWN_COMMANDS, *("\\" + name for name in reversed(GREEK.values()))]
        raise Fault(token.place, f"{token.text} is not a known command.{suggestion(token.text, known)}")

    def named(self) -> Node:
        token = self.pending.pop()
        name, exponent, primes = Node("name", token.place, token.text), None, ""
        while True:
            if self.accept("'") or self.accept_all("^", "'") or self.prime_in_braces():
                primes += "'"
            elif self.next.text == "_" and "_" not in name.text and not self.hypergeometric_follows():
                name = self.subscripted(name)
            elif self.next.text == "^" and exponent is None:
                exponent = self.superscript()
            else:
                break
        name = replace(name, text=name.text + primes)
        if (
            name.text in ("psi", "Psi")
            and exponent
            and exponent.kind == "group"
            and self.next.text in BRACKETS
        ):
            return call("polygamma", name.place, exponent, *self.bracketed())
        value = self.applied(name)
        if exponent and value.kind == "call" and exponent.kind == "negative":
            raise Fault(exponent.place, "This is ambiguous: it may be the inverse function or a power.")
        return self.raised(value, exponent) if exponent else value

    def prime_in_braces(self) -> bool:
        return self.accept_all("^", "{", "'", "}") or self.accept_all("^", "{", "^", "{", "'", "}", "}")

    def subscripted(self, name: Node) -> Node:
        """The name with its subscript spelt out, and parsed too where it is a formula, as in K_{\\nu-1}."""
        self.pending.pop()
        if self.next.text != "{":
            index = self.argument()
            return replace(name, text=f"{name.text}_{index.text}", index=index)
        before = self.pending.copy()
        spelling, depth = "", 0
        while depth or not spelling:
            if self.next.kind == "end":
                raise Fault(before[-1].place, "This '{' is never closed.")
            depth += {"{": 1, "}": -1}.get(self.next.text, 0)
            spelling += self.pending.pop().text
        after, self.pending = self.pending, before
        try:
            formula: Node | None = self.argument()
        except Fault:
            formula = None
        self.pending = after
        return replace(name, text=f"{name.text}_{re.sub(r'[{},]', '', spelling)}", index=formula)

    def applied(self, name: Node) -> Node:
        if not self.is_function(name.text):
            return super().applied(name)
        if self.next.text == "{" and self.pending[-2].text in BRACKETS and self.bracket_fills_braces():
            opener = self.pending.pop()
            arguments = self.bracketed()
            self.close(opener, "}")
            return replace(name, kind="call", parts=arguments)
        if self.next.text == "{":
            return replace(name, kind="call", parts=self.braced().parts)
        stem = name.text.partition("_")[0]
        if self.next.text in BRACKETS or len(stem) == 1 or stem in GREEK.values():
            return super().applied(name)
        return replace(name, kind="call", parts=(self.bare_argument(name),))

    def bracket_fills_braces(self) -> bool:
        depth = 0
        for position in range(len(self.pending) - 2, 0, -1):
            text = self.pending[position].text
            depth += (text in BRACKETS) - (text in BRACKETS.values())
            if depth == 0:
                return self.pending[position - 1].text == "}"
        return False

    def bare_argument(self, function: Node) -> Node:
        """The t of \\log t, or the 2t of \\cosh 2t. Only another function may follow it."""
        with self.nested():
            factors = [self.power()]
            if factors[0].kind == "number" and self.next.kind == "name" and not self.next.spaced:
                factors += [] if self.is_function(self.next.text) else [self.power()]
        more = self.factor_follows(factors[-1]) and not self.is_function(self.next.text)
        if more or self.next.text == "/":
            raise Fault(
                self.next.place, f"It is ambiguous whether {function.text} covers this. Add brackets."
            )
        return joined("product", factors)

    def hypergeometric_follows(self) -> bool:
        following = "".join(token.text for token in self.pending[:-7:-1])
        return re.match(r"_\{?[0-9]\}?F_", following) is not None

    def hypergeometric(self) -> Node:
        """{}_2F_1(a, b; c; z), or with its parameters stacked in a matrix as SymPy prints it."""
        place = self.pending.pop().place
        upper = int(self.argument().text)
        self.accept_all("F", "_")
        lower = self.argument().text
        if not lower.isdigit() or self.next.text not in BRACKETS:
            raise Fault(place, "A hypergeometric function is written {}_2F_1(a, b; c; z).")
        opener = self.pending.pop()
        listed: list[Node] = []
        with self.nested("|"):
            while self.next.text != BRACKETS[opener.text] and self.next.kind != "end":
                if not (self.accept_all("-", ";") or self.accept(*PARAMETER_SEPARATORS)):
                    listed.append(self.sum())
        self.close(opener, BRACKETS[opener.text])
        if len(listed) != upper + int(lower) + 1:
            raise Fault(place, f"This function takes {upper} upper and {lower} lower parameters, then z.")
        groups = (Node("tuple", place, parts=tuple(part)) for part in (listed[:upper], listed[upper:-1]))
        return call("hyper", place, *groups, listed[-1])

    def integral(self, sign: Token) -> Node:
        ends = {}
        while script := self.accept("_", "^"):
            ends[script.text] = self.argument()
        self.integrals += 1
        integrand = self.sum()
        self.integrals -= 1
        if len(ends) < 2 or not self.accept("d") or self.next.kind != "name":
            raise Fault(sign.place, "An integral is written \\int_a^b f(t) \\, dt.")
        return call(
            "Integral", sign.place, integrand, joined("tuple", [self.argument(), ends["_"], ends["^"]])
        )

    def table(self, begin: Token, row: Callable[[], Node]) -> Node:
        end = begin.text.replace("\\begin", "\\end")
        with self.nested(end):
            rows = [row()]
            while self.accept("\\\\") and self.next.text != end:
                rows.append(row())
        self.close(begin, end)
        return Node("matrix", begin.place, parts=tuple(rows))

    def matrix_row(self) -> Node:
        cells = [self.sum()]
        while self.accept("&"):
            cells.append(self.sum())
        return Node("tuple", cells[0].place, parts=tuple(cells))

    def cases(self, begin: Token) -> Node:
        return call("Piecewise", begin.place, *self.table(begin, self.case).parts)

    def case(self) -> Node:
        value = self.sum()
        while self.accept(",", "&", *CONDITION_WORDS):
            pass
        otherwise = self.accept(*OTHERWISE_WORDS)
        condition = Node("name", otherwise.place, "True") if otherwise else self.condition()
        self.accept(",", ".", ";")
        return joined("tuple", [value, condition])


def _fraction(place: int, above: Node, below: Node) -> Node:
    quotient = Node("product", place, parts=(above, Node("reciprocal", place, parts=(below,))))
    return Node("group", place, "(", (quotient,))
