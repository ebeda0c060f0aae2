"""What a reader should know before acting on the outcomes."""

from collections.abc import Iterator

import numpy as np

from core.schemas import Notice
from services.depression_phq9.outcomes.results import OutcomesReply
from services.depression_phq9.outcomes.source import Source
from services.depression_phq9.outcomes.timeline import Timeline
from services.depression_phq9.surveys.accounts import REASONS, listed_rows
from services.depression_phq9.surveys.layout import PHQ8_MESSAGE

_NOT_CERTIFIED = (
    "This is not a certified HEDIS or MIPS measure. It follows their rules for the scores, but "
    "applies none for diagnosis, age, enrolment, measurement period or exclusions."
)
_CHOSEN = ("no_form", "outside_subset", "after_as_of")  # Left out, but not by a fault.


def cautions(reply: OutcomesReply, source: Source, line: Timeline) -> list[Notice]:
    found = (*_about_item_9(reply), *_about_forms(reply, source, line), *_about_rates(reply))
    return [Notice(code=code, message=message) for code, message in found] + source.notices


def _about_item_9(reply: OutcomesReply) -> Iterator[tuple[str, str]]:
    flagged, unread = reply.attention.self_harm, reply.attention.self_harm_unknown
    if reply.method.instrument == "phq8":
        yield "phq8", PHQ8_MESSAGE
    elif flagged or unread:
        yield (
            "self_harm" if flagged else "item_9_unanswered",
            f"At the last visit, item 9 (thoughts of death or self-harm) is above 0 for "
            f"{flagged:,} of the patients. It is unanswered or unreadable for {unread:,}.",
        )
    for group in reply.left_out:
        if group.self_harm and group.reason in ("no_patient", "outside_subset", "after_as_of"):
            yield (
                "self_harm_left_out",
                f"Item 9 is above 0 on {group.self_harm:,} of the forms that are in no patient's "
                f"series ({REASONS[group.reason].lower()}), and could not be read on "
                f"{group.self_harm_unknown:,}.",
            )


def _about_forms(reply: OutcomesReply, source: Source, line: Timeline) -> Iterator[tuple[str, str]]:
    if lost := [group for group in reply.left_out if group.reason not in _CHOSEN]:
        counts = "; ".join(f"{REASONS[group.reason].lower()}: {group.count:,}" for group in lost)
        yield "forms_left_out", f"Some forms are in no rate ({counts})."
    if days := reply.same_day.count:
        yield (
            "same_day_forms",
            f"Days on which a patient has more than one form: {days:,} (rows "
            f"{listed_rows(reply.same_day.rows)}). The later counts as the last or, with no time "
            "of day, the higher.",
        )
    if line.as_of is None:
        message = "The visits have names in place of dates. Each counts as on its planned day."
        yield "no_dates", message
    elif len(rows := np.unique(source.row_numbers[line.row[line.day > line.as_of]])):
        yield "future_dates", f"Some forms are dated in the future (rows {listed_rows(rows)})."
    if len(rows := np.unique(source.row_numbers[source.rows[source.mismatched]])):
        yield (
            "total_mismatch",
            f"The stated total is not the sum of the items in {len(rows):,} of the rows "
            f"({listed_rows(rows)}). The sum was used.",
        )
    if reply.forms == reply.screened > 1:
        yield (
            "no_repeats",
            f"Nobody has two forms. Check that '{reply.columns.patient[:80]}' names the patient "
            "and not the form, or set `patient`.",
        )


def _about_rates(reply: OutcomesReply) -> Iterator[tuple[str, str]]:
    if reply.window_open:
        yield (
            "window_open",
            f"The window has not closed for {reply.window_open:,} of the {reply.eligible:,} who "
            "are eligible. They count in the rates, which may yet change.",
        )
    yield "not_certified", _NOT_CERTIFIED
