"""A referee's report: the verdicts, and for each claim what was read and what was found."""

from pathlib import Path

from ellipsym.derive.claims.verdict import Counterexample, Verdict, Verification
from ellipsym.derive.printing import latex
from ellipsym.reports.document import (
    Block,
    Document,
    Math,
    Paragraph,
    Section,
    Strong,
    Table,
    Text,
    equation,
    listed,
    number,
    paragraph,
)
from ellipsym.reports.write import Written, write

METHOD = (
    "A claim is proved if its two sides reduce to one symbolically, and confirmed if they agree to 30 digits "
    "at seeded points across its domain. Either way, the true value is also computed from its definition by "
    "quadrature. A refuted claim comes with a counterexample. Parameters are positive unless stated."
)


def write_verification(result: Verification, out: Path | str, *, pdf: bool = True) -> Written:
    """Write a referee's report to the folder `out`, as LaTeX and HTML."""
    sections = [
        verdicts_section(result, "Verdicts", "verdicts"),
        findings_section(result, "Findings", "findings"),
    ]
    if sound := [claim for claim in result.claims if not _needs_attention(claim)]:
        sections.append(Section("Claims that hold, as read", _accounts(sound), "claims"))
    abstract = f"{result.summary}. {METHOD}"
    return write(Document(result.title or "Referee's report", sections, abstract), out, pdf=pdf)


def verdicts_section(result: Verification, title: Text, name: str = "") -> Section:
    rows = [
        (claim.label, claim.word if claim.holds else Strong(claim.word), listed(claim.conditions) or None)
        for claim in result.claims
    ]
    blocks: list[Block] = [Table(f"Verdicts: {result.summary}.", ("Claim", "Verdict", "Also needs"), rows)]
    if result.remarks:
        remarks = [(remark.label, remark.kind, remark.note) for remark in result.remarks]
        blocks.append(
            Table("Equations that state nothing to compute.", ("Equation", "Kind", "Subject"), remarks)
        )
    return Section(title, blocks, name)


def findings_section(result: Verification, title: Text, name: str = "") -> Section:
    """The claims that fail, or hold only under a condition that they omit."""
    blocks = _accounts([claim for claim in result.claims if _needs_attention(claim)])
    return Section(title, blocks or [Paragraph("Every claim holds as stated.")], name)


def _needs_attention(claim: Verdict) -> bool:
    return not claim.holds or bool(claim.conditions)


def _accounts(claims: list[Verdict]) -> list[Block]:
    return [block for claim in claims for block in _account(claim)]


def _account(claim: Verdict) -> list[Block]:
    heading = Strong(f"{claim.label}: {claim.word}")
    if claim.left is None or claim.right is None:
        return [Paragraph(claim.reason.partition("\n")[0], heading)]
    opening = ["For ", listed(claim.setting), ", the"] if claim.setting else "The"
    blocks: list[Block] = [
        Paragraph([claim.note, " " * bool(claim.note), opening, " claim reads"], heading),
        equation(claim.left, claim.right, end=".", numbered=False),
    ]
    found: list[Text] = [claim.reason]
    if claim.conditions:
        found += [" It needs ", listed(claim.conditions), ", which it omits."]
    if claim.counterexample:
        found += _counterexample(claim.counterexample)
    if claim.slip:
        found += [" The likely slip is ", claim.slip_words, "."]
    if claim.correct is None:
        return [*blocks, Paragraph(found)]
    blocks += [Paragraph([*found, " The right formula is"])]
    blocks += [equation(claim.left, claim.correct, end="," if claim.definitions else ".", numbered=False)]
    if claim.definitions:
        blocks += [
            paragraph("where"),
            *(equation(each.lhs, each.rhs, numbered=False) for each in claim.definitions),
        ]
    return blocks


def _counterexample(example: Counterexample) -> list[Text]:
    given = [
        Math(f"{latex(name)} = {latex(value)}")
        for name, value in (*example.point.items(), *example.matrices.items())
    ]
    subject = f"entry {example.entry}" if example.entry else "the value"
    opening = [" At ", listed(given), f", {subject}"] if given else f" {subject.capitalize()}"
    claimed, true = (_value(value, example.digits) for value in (example.claimed, example.true))
    return [opening, " is claimed to be ", claimed, ", and is ", true, "."]


def _value(value: complex, digits: int) -> Math:
    if not value.imag:
        return number(value.real, digits)
    sign = "+" if value.imag > 0 else "-"
    return Math(f"{number(value.real, digits).tex} {sign} {number(abs(value.imag), digits).tex} i")
