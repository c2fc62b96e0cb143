"""The step before either writer: equations laid out, and over-wide inline mathematics dealt with."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ellipsym.reports.document import (
    Block,
    Equation,
    Inline,
    Items,
    Math,
    Paragraph,
    Section,
    Table,
    Text,
    inlines,
)
from ellipsym.reports.layout import Display, Layout, widest_term
from ellipsym.reports.measure import parse, width

#: In em. Wider mathematics leaves a paragraph for a display, as a matrix does,
#: and gets a name in a list or a table.
WIDEST_INLINE = 20.0


@dataclass(frozen=True)
class Displayed:
    display: Display
    label: str = ""
    numbered: bool = False


def typeset(blocks: Sequence[Block], layout: Layout) -> list[Any]:
    """The blocks, with each Equation as one or more Displayed."""
    return [result for block in blocks for result in _typeset(block, layout)]


def _typeset(block: Block, layout: Layout) -> Iterator[Block | Displayed]:
    def shorten(text: Text) -> list[Inline]:
        parts = inlines(text)
        wide = [isinstance(p, Math) and width(parse(p.tex)) > WIDEST_INLINE for p in parts]
        return [
            Math(layout.shortened(part.tex, WIDEST_INLINE)) if is_wide and isinstance(part, Math) else part
            for part, is_wide in zip(parts, wide, strict=True)
        ]

    match block:
        case Section():
            yield replace(block, blocks=typeset(block.blocks, layout))
        case Equation():
            yield from _equation(block, layout)
        case Paragraph():
            yield from _paragraph(block, layout)
        case Items():
            yield Items([shorten(item) for item in block.items])
            yield from _definitions("Here", ".", layout)
        case Table():
            header, *rows = ([shorten(cell) for cell in row] for row in [block.header, *block.rows])
            yield replace(block, header=header, rows=rows)
            yield from _definitions("In the table,", ".", layout)
        case _:
            yield block


def _paragraph(block: Paragraph, layout: Layout) -> Iterator[Block | Displayed]:
    heading, run = block.heading, list[Inline]()
    parts = list(inlines(block.text))
    while parts:
        part = parts.pop(0)
        if not (isinstance(part, Math) and (r"\begin" in part.tex or widest_term(part.tex) > WIDEST_INLINE)):
            run.append(part)
            continue
        end = ""
        if parts and isinstance(parts[0], str) and parts[0][:1] in (".", ",", ";"):
            end, parts[0] = parts[0][0], parts[0][1:]
        yield Paragraph(run, heading)
        yield from _equation(Equation(part.tex + end, numbered=False), layout)
        heading, run = "", []
    if heading or any(run):
        yield Paragraph(run, heading)


def _equation(block: Equation, layout: Layout) -> Iterator[Block | Displayed]:
    body, end = re.split(r"(?<!\\right)(?<!\\)(?=[.,;]$)|$", block.tex.strip(), maxsplit=1)
    *displays, last = layout.displays(body)
    yield from map(Displayed, displays)
    yield Displayed(_ending(last, "," if layout.has_undefined_names else end), block.label, block.numbered)
    yield from _definitions("where", end, layout)


def _definitions(opening: str, end: str, layout: Layout) -> Iterator[Block | Displayed]:
    if groups := [layout.displays(definition) for definition in layout.definitions()]:
        yield Paragraph(opening)
    for *displays, last in groups:
        yield from map(Displayed, displays)
        yield Displayed(_ending(last, end if last is groups[-1][-1] else ","))


def _ending(display: Display, punctuation: str) -> Display:
    *lines, last = display.lines
    return replace(display, lines=[*lines, replace(last, tex=last.tex + punctuation)])
