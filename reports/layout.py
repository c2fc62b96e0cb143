"""Equations fitted to a column: broken into lines, with names for the parts that cannot be broken."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from ellipsym.reports.measure import (
    LETTERING,
    PRODUCTS,
    RELATIONS,
    SIGNS,
    Group,
    Item,
    parse,
    source,
    split,
    width,
)

#: The width, in em, of an equation beside its number in a column of IEEEtran.
COLUMN = 22.5
MOST_LINES = 9
_INDENT = 1.0
_BRACKETS = 0.6
#: A term that takes several lines, and so begins one.
_LONG_TERM = "long"
_MOST_BESIDE = 6.0
_NOT_WORTH_A_NAME = 3.0
_GAPS = frozenset([r"\quad", r"\qquad"])
_SEPARATORS = RELATIONS | _GAPS | {",", ";", "&", "\\\\", r"\text", r"\mid"}
#: A word that waits for an operand, so that no product sign may follow it.
_OPERATOR = re.compile(
    r"[-+=<>,;:/|]|\\(int|sum|prod|lim|max|min|det|ln|log|exp|operatorname|text|nabla|partial)"
)


@dataclass(frozen=True)
class Line:
    """`joint` says how a line follows the last: '', 'relation', 'sum', 'product' or 'gap'."""

    tex: str
    joint: str = ""


@dataclass(frozen=True)
class Display:
    """Lines aligned after `head`. A display of a long equation goes on in the next one."""

    head: str
    lines: list[Line]


class Layout:
    """Lays out one document, in which a part keeps its name throughout."""

    def __init__(self, measure: float = COLUMN) -> None:
        self._measure = measure
        self._names: dict[str, str] = {}
        self._undefined: list[str] = []
        self._defined: set[str] = set()

    def displays(self, tex: str) -> list[Display]:
        """The equation, in one display unless it is very long."""
        items = parse(tex)
        if width(items) <= self._measure:
            return [Display("", [Line(tex)])]
        clauses = [split(clause, RELATIONS) for clause in split(items, _GAPS)]
        head, *sides = clauses[0]
        widest = max((width(term) for side in sides for term in _terms(side)), default=0)
        if len(clauses) == 1 and sides and width(head) <= max(3, min(7, self._measure - widest)):
            lines = self._lines([sides], self._measure - width(head))
        else:
            head, lines = [], self._lines(clauses, self._measure - _INDENT)
        starts = range(0, len(lines), MOST_LINES)
        return [Display("" if i else source(head), lines[i : i + MOST_LINES]) for i in starts]

    def shortened(self, tex: str, room: float) -> str:
        """Mathematics that cannot be broken, with names for as many parts as it takes to fit `room`."""
        return source(self._shorten([Group("", parse(tex))], room))

    def definitions(self) -> Iterator[str]:
        """An equation for each name that is new to the section."""
        while self._undefined:
            part = self._undefined.pop(0)
            yield f"{self._names[part]} = {part}"

    def begin_section(self) -> None:
        """A section may be pasted alone, so it defines its names afresh."""
        self._defined.clear()

    @property
    def has_undefined_names(self) -> bool:
        return bool(self._undefined)

    def _lines(self, clauses: list[list[list[Item]]], room: float) -> list[Line]:
        pieces: list[tuple[str, list[Item]]] = []
        for sides in clauses:
            clause = [item for side in sides for item in side]
            if width(clause) <= room:
                pieces.append(("gap", clause))
                continue
            broken = [piece for side in sides if side for piece in self._pieces(side, room)]
            pieces += [("gap", broken[0][1]), *broken[1:]]
        lines: list[tuple[str, list[Item]]] = []
        for joint, piece in pieces:
            continues = lines and (joint in ("sum", "product") or (joint == "relation" and len(lines) == 1))
            if continues and width(lines[-1][1] + piece) <= room - _overhead(lines[-1][0]):
                lines[-1][1].extend(piece)
            else:
                lines.append(
                    (joint.replace(_LONG_TERM, "sum") if lines else "", piece[piece[0] in tuple(_GAPS) :])
                )
        return [Line(source(items).strip(), joint) for joint, items in lines]

    def _pieces(
        self, side: list[Item], room: float, nested: bool = False
    ) -> Iterator[tuple[str, list[Item]]]:
        """One side of a chain, cut as little as `room` allows."""
        if width(side) <= room:
            yield "relation", side
            return
        for i, term in enumerate(_terms(side)):
            fits = width(term) <= room - _INDENT * bool(i)
            for j, factor in enumerate([term] if fits else _factors(term)):
                joint = "product" if j else ("sum" if fits else _LONG_TERM) if i else "relation"
                if not nested and width(factor) > room - _overhead(joint) and (opened := _opened(factor)):
                    before, inside, after = opened
                    pieces = list(self._pieces(inside, room - _BRACKETS - width(before + after), nested=True))
                    pieces[0] = joint, before + pieces[0][1]
                    yield from pieces[:-1]
                    yield pieces[-1][0], pieces[-1][1] + after
                else:
                    yield joint, self._shorten(factor, room - _overhead(joint))

    def _shorten(self, items: list[Item], room: float) -> list[Item]:
        while width(items) > room:
            parts = [(width(g.items[span]), g, span) for g in _formula_groups(items) for span in _parts(g)]
            wide, group, span = max(parts, key=lambda part: part[0], default=(0, None, None))
            if group is None or span is None or wide <= _NOT_WORTH_A_NAME:
                break
            group.items[span] = [" ", *parse(self._name(source(group.items[span]).strip())), " "]
        return items

    def _name(self, part: str) -> str:
        if part not in self._names:
            letters = re.sub(r"\\(math|text|operatorname|begin|end)[a-z]*\{[^{}]*\}|\\[A-Za-z]+", "", part)
            variable = next((f"({v})" for v in "tQ" if v in letters and r"\int" not in part), "")
            self._names[part] = rf"\mathcal{{T}}_{{{len(self._names) + 1}}}{variable}"
        if part not in self._defined:
            self._defined.add(part)
            self._undefined.append(part)
        return self._names[part]


def widest_term(tex: str) -> float:
    """The width of the longest stretch of inline mathematics in which TeX cannot break a line."""
    return max(map(width, split(parse(tex), RELATIONS | SIGNS)))


def _overhead(joint: str) -> float:
    return {"sum": _INDENT, _LONG_TERM: _INDENT, "product": _INDENT + 1.2}.get(joint, 0)


def _terms(side: list[Item]) -> list[list[Item]]:
    terms: list[list[Item]] = []
    for term in split(side, SIGNS):
        last = source(terms[-1]).strip() if terms else ""
        if terms and (not last or last in RELATIONS or last.endswith(("^", "_", ","))):
            terms[-1] += term
        else:
            terms.append(term)
    return terms


def _factors(term: list[Item]) -> list[list[Item]]:
    """Cut at the spaces that stand for a product, which is where `printing.latex` puts spaces."""
    factors: list[list[Item]] = []
    last = "="
    for is_space, run in groupby(term, key=lambda item: isinstance(item, str) and item.isspace()):
        word = list(run)
        spelt = source(word)
        waits = last in RELATIONS | PRODUCTS | SIGNS | _GAPS or (_OPERATOR.match(last) and last[-1] != ")")
        follows = spelt in PRODUCTS or spelt.startswith((r"\,", r"\text", "/", ",", ".", "^", "_"))
        if not factors or not (is_space or waits or follows or last.endswith(",")):
            factors.append([])
        factors[-1] += word
        last = last if is_space else spelt
    return factors


def _opened(factor: list[Item]) -> tuple[list[Item], list[Item], list[Item]] | None:
    """A bracketed sum, between brackets that may stand on different lines. None for any other factor."""
    widths = [width([item]) for item in factor]
    place = widths.index(max(widths))
    group = factor[place]
    if not isinstance(group, Group) or group.opening not in ("(", r"\left(") or not group.closing:
        return None
    is_sum = len(_terms(group.items)) > 1 and len(split(group.items, _SEPARATORS)) == 1
    if not is_sum or width(factor) - widths[place] > _MOST_BESIDE:
        return None
    size = "big" if group.opening == "(" else "bigg"
    return [*factor[:place], rf"\{size}l["], group.items, [rf"\{size}r]", *factor[place + 1 :]]


def _formula_groups(items: list[Item]) -> Iterator[Group]:
    for before, item in zip(["", *items], items, strict=False):
        if isinstance(item, Group) and not (isinstance(before, str) and LETTERING.fullmatch(before)):
            is_matrix = len(item.items) == 1 and source(item.items).startswith(r"\begin")
            yield from _formula_groups(item.items) if is_matrix else [item]


def _parts(group: Group) -> Iterator[slice]:
    """Where the group's whole formulas lie: its arguments, its cells, the sides of its relations."""
    start = 0
    for end, item in enumerate([*group.items, ","]):
        if isinstance(item, str) and item in _SEPARATORS:
            if start < end and not source(group.items[start:end]).lstrip().startswith(r"\mathcal{T}_"):
                yield slice(start, end)
            start = end + 1 + (item == r"\text")
