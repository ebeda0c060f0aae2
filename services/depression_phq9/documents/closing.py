"""How a report accounts for its data, and how it ends."""

from collections.abc import Iterable, Sequence
from importlib.metadata import version
from platform import python_version

from core.reports import Report
from core.schemas import Notice
from services.depression_phq9.documents.formats import Format
from services.depression_phq9.documents.numbers import count
from services.depression_phq9.surveys.accounts import REASONS, LeftOut, Origin, listed_rows

CITATIONS = {
    "phq9": "Kroenke K, Spitzer RL, Williams JBW. The PHQ-9: validity of a brief depression "
    "severity measure. J Gen Intern Med. 2001;16(9):606-613.",
    "phq8": "Kroenke K, Strine TW, Spitzer RL, Williams JBW, Berry JT, Mokdad AH. The PHQ-8 as a "
    "measure of current depression in the general population. J Affect Disord. "
    "2009;114(1-3):163-173.",
    "wilson": "Wilson EB. Probable inference, the law of succession, and statistical inference. "
    "J Am Stat Assoc. 1927;22:209-212.",
}


def new_report(title: str, format: Format) -> Report:
    return Report(title, "svg" if format == "html" else "png")


def describe_origin(origin: Origin, subset: Sequence[str]) -> str:
    sheet = f", sheet {origin.sheet}" if origin.sheet else ""
    kept = "; ".join(subset) or "none"
    return f"Source: {origin.file or 'an unnamed upload'}{sheet}. Subset: {kept}."


def add_warnings(report: Report, warnings: Iterable[Notice]) -> None:
    for warning in warnings:
        (report.alert if "self_harm" in warning.code else report.paragraph)(warning.message)


def add_left_out(report: Report, left_out: Sequence[LeftOut]) -> None:
    if left_out:
        rows = [
            (
                REASONS[group.reason],
                *map(count, (group.count, group.self_harm, group.self_harm_unknown)),
                listed_rows(group.rows),
            )
            for group in left_out
        ]
        header = ("Reason", "n", "Item 9 above 0", "Item 9 not read", "Rows")
        report.table(header, rows, "Left out.")


def add_software_and_references(report: Report, citations: Iterable[str]) -> None:
    report.heading("Software and references")
    libraries = ", ".join(f"{name} {version(name)}" for name in ("NumPy", "SciPy"))
    report.paragraph(
        f"Made with Quartet {version('quartet')}, on Python {python_version()} with {libraries}."
    )
    for position, citation in enumerate(citations, start=1):
        report.paragraph(f"{position}. {citation}")
