"""Tokens and trees: a formula as it was written, before any name has a meaning."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ellipsym.derive.errors import InputError

MAX_LENGTH = 10_000
MAX_DEPTH = 40
EXCERPT_REACH = 45

#: Each opening bracket and its partner. "\{" is a brace that shows; "{" is LaTeX's invisible one.
BRACKETS = {"(": ")", "[": "]", "\\{": "\\}"}


class Token(NamedTuple):
    kind: str  # number, name, symbol, command or end
    text: str
    place: int
    spaced: bool = False  # white space comes before it


@dataclass(frozen=True)
class Node:
    """A piece of a formula.

    `kind` is number, name, factor (a name before a sum in brackets), applied (a name before any other
    bracket), call, group, tuple, matrix, sum, negative, product, reciprocal, power, primed, kronecker
    or relation. `index` is the subscript of a name or call.
    """

    kind: str
    place: int
    text: str = ""
    parts: tuple["Node", ...] = ()
    index: "Node | None" = None

    def walk(self) -> Iterator["Node"]:
        yield self
        for part in self.parts:
            yield from part.walk()

    @property
    def ungrouped(self) -> "Node":
        return self.parts[0].ungrouped if self.kind == "group" else self


class Fault(Exception):
    """Something wrong at a place in a formula."""

    def __init__(self, place: int, cause: str) -> None:
        super().__init__(cause)
        self.place = place

    def shown_in(self, source: str) -> InputError:
        """The error for the user, with a caret under the place."""
        start, stop = max(0, self.place - EXCERPT_REACH), self.place + EXCERPT_REACH
        before = "..." * (start > 0) + source[start : self.place]
        excerpt = before + source[self.place : stop] + "..." * (stop < len(source))
        excerpt = "".join(character if character.isprintable() else " " for character in excerpt)
        return InputError(f"Cannot read the formula. {self}\n    {excerpt}\n    {' ' * len(before)}^")
