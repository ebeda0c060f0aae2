"""The outcomes as a report: the rates, then who needs attention."""

from collections.abc import Sequence

from core.reports import Group, Report
from services.depression_phq9.cohort import plots as cohort_plots
from services.depression_phq9.cohort.notation import factor_name
from services.depression_phq9.documents import closing
from services.depression_phq9.documents.formats import Format
from services.depression_phq9.documents.numbers import count, percent
from services.depression_phq9.outcomes import plots
from services.depression_phq9.outcomes.options import TWELVE_MONTHS
from services.depression_phq9.outcomes.output import describe, window_in_words
from services.depression_phq9.outcomes.results import (
    Attention,
    Measure,
    OutcomesReply,
    Patient,
    Status,
    Visit,
)

_ATTENTION: dict[Attention, str] = {
    "self_harm": "item 9 above 0",
    "self_harm_not_rechecked": "item 9 above 0 when last answered",
    "worsening": "worsening",
    "unscored": "last form not scored",
    "overdue": "overdue",
}
_STATUSES: dict[Status, str] = {
    "not_eligible": "never 10 or more",
    "waiting": "before the window",
    "due": "follow-up due",
    "missed": "no follow-up",
    "no_response": "no response",
    "response": "response",
    "remission": "remission",
}
_MOST_LISTED = 500
_MOST_PANELS = 12
_MOST_PLOTTED_GROUPS = 40
_TOTALS_SHOWN = 8
_CITATIONS = (
    "National Committee for Quality Assurance. HEDIS: Depression Remission or Response for "
    "Adolescents and Adults (DRR-E).",
    "MN Community Measurement. Depression Remission at Twelve Months (CMS159; MIPS 370).",
)


def write_report(outcomes: OutcomesReply, format: Format) -> Report:
    instrument = outcomes.method.instrument
    report = closing.new_report(f"PHQ-{instrument[-1]} outcomes report", format)
    _add_summary(report, outcomes)
    _add_attention(report, outcomes, is_workbook=format == "xlsx")
    _add_rates(report, outcomes)
    if eligible := [patient for patient in outcomes.patients if patient["index"]]:
        report.heading("Trajectories")
        drawn = f" Lines show {plots.MOST_LINES} patients at most." * (
            len(eligible) > plots.MOST_LINES
        )
        caption = f"Totals from the index on. The dotted lines are at 5 and 10.{drawn}"
        with report.figure(caption, height=3.8) as figure:
            plots.draw_trajectories(figure, eligible, _window(outcomes))
    if outcomes.groups:
        _add_groups(report, outcomes)
    _add_methods(report, outcomes)
    cited = (closing.CITATIONS[instrument], *_CITATIONS, closing.CITATIONS["wilson"])
    closing.add_software_and_references(report, cited)
    return report


def _window(outcomes: OutcomesReply) -> plots.Window:
    days = outcomes.method.window_days
    first, last = (305, 425) if days == TWELVE_MONTHS else map(int, days.split("-"))
    return first, last


def _add_summary(report: Report, outcomes: OutcomesReply) -> None:
    method = outcomes.method
    report.paragraph(describe(outcomes))
    day = f" As of {method.as_of}." if method.as_of else ""
    report.paragraph(closing.describe_origin(outcomes.source, method.subset) + day)
    closing.add_warnings(report, outcomes.warnings)
    with report.figure("From screened to remitted.", height=2.3) as figure:
        plots.draw_flow(figure, outcomes)


def _add_attention(report: Report, outcomes: OutcomesReply, is_workbook: bool) -> None:
    report.heading("Patients" if is_workbook else "Who needs attention")
    found = outcomes.attention
    report.paragraph(
        f"{found.any:,} of the {len(outcomes.patients):,} patients need attention. Item 9 is "
        f"above 0 at the last visit for {found.self_harm:,}, and was not read for "
        f"{found.self_harm_unknown:,}. Worsening: {found.worsening:,}. Overdue: {found.overdue:,}."
    )
    if is_workbook:
        _add_every_patient(report, outcomes)
        return
    # Nobody is cut from the list whose item 9 is the reason.
    urgent = sum("self_harm" in "".join(p["attention"]) for p in outcomes.patients[: found.any])
    if not (listed := outcomes.patients[: min(found.any, max(_MOST_LISTED, min(urgent, 2000)))]):
        return
    groups = outcomes.columns.group_by[:1]
    rows = [
        (
            patient["id"],
            *(patient["groups"][name] for name in groups),
            _reasons(patient),
            _when(patient["series"][-1]),
            _series(patient["series"]),
            _STATUSES[patient["status"]],
        )
        for patient in listed
    ]
    header = ("Patient", *map(factor_name, groups), "Why", "Last form", "Totals", "Follow-up")
    cut = f" These are the first {len(listed):,}. The workbook and the JSON have everyone."
    note = "Most urgent first. * Item 9 above 0. ? Not scored." + cut * (len(listed) < found.any)
    report.table(header, rows, note=note)
    if drawn := [patient for patient in listed if patient["last"]][:_MOST_PANELS]:
        caption = (
            "The first of them, by days since the index or the first form. A red diamond is item 9 "
            "above 0, and the band is the follow-up window."
        )
        with report.figure(caption, height=1.5 * -(-len(drawn) // plots.PANELS_ACROSS)) as figure:
            plots.draw_patients(figure, drawn, _window(outcomes))


def _add_every_patient(report: Report, outcomes: OutcomesReply) -> None:
    groups = outcomes.columns.group_by
    header = (
        *("Patient", "Attention", *groups, "Item 9 at the last visit", "Status"),
        *("Index date", "Index total", "Follow-up date", "Follow-up total", "Last date"),
        *("Last total", "Change", "Days since", "Totals (* item 9 above 0)"),
    )
    rows = (
        (
            patient["id"],
            _reasons(patient),
            *patient["groups"].values(),
            {True: "above 0", False: "not at all", None: "not read"}[patient["self_harm"]],
            _STATUSES[patient["status"]],
            *(cell for key in ("index", "follow_up", "last") for cell in _cells(patient[key])),
            *(
                "" if n is None else count(n)
                for n in (patient["change"], patient["days_since_last"])
            ),
            _series(patient["series"], most=1000),
        )
        for patient in outcomes.patients
    )
    report.table(header, rows)


def _cells(visit: Visit | None) -> tuple[str, str]:
    return (_when(visit), count(visit["total"])) if visit else ("", "")


def _reasons(patient: Patient) -> str:
    return "; ".join(_ATTENTION[reason] for reason in patient["attention"])


def _when(visit: Visit) -> str:
    return visit["date"] or ("no date" if visit["day"] is None else f"day {visit['day']}")


def _series(visits: Sequence[Visit], most: int = _TOTALS_SHOWN) -> str:
    totals = (
        f"{'?' if visit['total'] is None else visit['total']}{'*' * bool(visit['self_harm'])}"
        for visit in visits[-most:]
    )
    return "… " * (len(visits) > most) + ", ".join(totals)


def _add_rates(report: Report, outcomes: OutcomesReply) -> None:
    report.heading("Rates")
    measures: dict[str, Measure] = {outcomes.method.window_days: outcomes}
    if outcomes.twelve_months.followed_up:
        measures[TWELVE_MONTHS] = outcomes.twelve_months
    rows: list[tuple[str, ...]] = []
    for window, measure in measures.items():
        rates = measure.rates
        named = {
            "Followed up, of the eligible": rates.follow_up,
            "Response, of the eligible": rates.response,
            "Remission, of the eligible": rates.remission,
            "Response, of those followed up": rates.response_among_followed_up,
            "Remission, of those followed up": rates.remission_among_followed_up,
        }
        still_open = f" (still open for {measure.window_open:,})" * bool(measure.window_open)
        rows.append((Group(f"At {window_in_words(window)}{still_open}"), "", "", ""))
        rows += [(name, count(r.count), count(r.n), percent(r)) for name, r in named.items()]
    note = (
        "Among the eligible, a patient with no follow-up counts as neither response nor remission."
    )
    report.table(("Measure", "Patients", "Out of", "% (95% CI)"), rows, note=note)


def _add_groups(report: Report, outcomes: OutcomesReply) -> None:
    report.heading("Groups")
    rows: list[tuple[str, ...]] = []
    for factor in outcomes.columns.group_by:
        rows.append((Group(factor_name(factor)), "", "", "", ""))
        rows += [
            (
                g.level or "not recorded",
                count(g.eligible),
                *map(percent, (g.rates.follow_up, g.rates.response, g.rates.remission)),
            )
            for g in outcomes.groups
            if g.factor == factor
        ]
    header = (
        "Group",
        "Eligible",
        *(f"{n}, % (95% CI)" for n in ("Followed up", "Response", "Remission")),
    )
    note = "Of the eligible, by their group at the index. No rate is adjusted for case mix."
    report.table(header, rows, note=note)
    drawn = [
        (g.factor, g.level or "not recorded", g.rates.response)
        for g in outcomes.groups
        if g.eligible
    ]
    if 0 < len(drawn) <= _MOST_PLOTTED_GROUPS:
        height = cohort_plots.intervals_height(len(drawn))
        with report.figure("Response by group, with 95% intervals.", height=height) as figure:
            cohort_plots.draw_intervals(figure, drawn, "Response, of the eligible", percent=True)


def _add_methods(report: Report, outcomes: OutcomesReply) -> None:
    report.heading("Data and methods")
    method, columns = outcomes.method, outcomes.columns
    report.paragraph(
        "A patient's index is their first form of 10 or more. Their follow-up is their last form "
        f"{window_in_words(method.window_days)} after it, both ends included. Response is a fall "
        "of half or more, and remission a total under 5. Intervals are Wilson's."
    )
    report.paragraph(
        "Worsening is a last total 5 or more above the visit before, or above the index. Overdue "
        f"is a last total of 10 or more that is over {method.overdue_days} days old, or a window "
        "that has closed with no form since it opened."
    )
    report.paragraph(
        f"{outcomes.rows_read:,} rows gave {outcomes.forms:,} forms with a total and a date. "
        + (
            "Incomplete forms were prorated."
            if method.missing == "prorate"
            else "None was prorated."
        )
    )
    closing.add_left_out(report, outcomes.left_out)
    roles = {"Patient": [columns.patient], "Date": columns.date, "Items": columns.items}
    roles |= {"Total": columns.total, "Groups": columns.group_by}
    used = [(role, ", ".join(names)) for role, names in roles.items() if names]
    report.table(("Read as", "Columns"), used, "Columns used.")
