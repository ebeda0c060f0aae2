"""The rules of `/outcomes`, and the same visits in every shape of file."""

import json
from datetime import date, timedelta

import numpy as np
import pytest

from core.errors import Problem
from services.depression_phq9.instrument import ANSWER_LOINC, ITEM_LOINC, QUESTIONS
from tests.support.surveys import ITEM_NAMES, write_csv

START = date(2024, 1, 15)


def on(day):
    return (START + timedelta(int(day))).isoformat()


def form(total, item_9=0):
    rest = total - (item_9 if isinstance(item_9, int) else 0)
    return [*(min(3, max(0, rest - 3 * item)) for item in range(8)), item_9]


@pytest.fixture
def run(follow, tmp_path):
    """Each patient has (day, total) or (day, total, item 9) for each form."""

    def call(options=(), **patients):
        rows = [
            [name, on(day), *form(*rest)] for name, own in patients.items() for day, *rest in own
        ]
        file = write_csv(tmp_path / "v.csv", ["patient", "date", *ITEM_NAMES], rows)
        return follow(file, coding="0-3", **dict(options))

    return call


def by_id(outcomes, field):
    return {patient["id"]: patient[field] for patient in outcomes.patients}


def codes(outcomes):
    return {warning.code for warning in outcomes.warnings}


def counts(found):
    return found.eligible, found.followed_up, found.response, found.remission


def test_the_edges_of_every_rule(run):
    outcomes = run(
        early=[(0, 20), (119, 0)],
        first_day=[(0, 20), (120, 10)],
        last_day=[(0, 10), (240, 4)],
        late=[(0, 20), (241, 0)],
        under_half=[(0, 19), (150, 10)],
        five=[(0, 10), (150, 5)],
        relapsed=[(0, 20), (130, 2), (200, 15)],
        later_index=[(0, 9), (100, 12), (130, 0), (300, 3)],
        low=[(0, 9), (150, 0)],
        due=[(150, 15)],
        new=[(290, 15)],
    )
    assert by_id(outcomes, "status") == {
        **dict.fromkeys(["early", "late"], "missed"),
        **dict.fromkeys(["first_day", "five"], "response"),
        **dict.fromkeys(["last_day", "later_index"], "remission"),
        **dict.fromkeys(["under_half", "relapsed"], "no_response"),
        "low": "not_eligible",
        "due": "due",
        "new": "waiting",
    }
    assert (counts(outcomes), outcomes.window_open) == ((10, 6, 4, 2), 3)
    rate = outcomes.rates.response  # R's prop.test(4, 10, correct = FALSE)
    assert [rate.estimate, rate.low, rate.high] == pytest.approx([0.4, 0.1681803, 0.6873262])
    assert outcomes.rates.response_among_followed_up.estimate == 4 / 6
    assert {"not_certified", "window_open"} <= codes(outcomes)


def test_twelve_months_are_the_calendars(run):
    patients = {f"d{day}": [(0, 15), (day, 0)] for day in (305, 306, 426, 427)}  # A leap year.
    chosen = run({"window_days": "12-months"}, **patients)
    assert [name for name, is_so in by_id(chosen, "remission").items() if is_so] == ["d306", "d426"]
    assert counts(run(**patients).twelve_months) == counts(chosen)
    assert run({"window_days": "300-305"}, **patients).remission == 1


def test_those_who_need_attention_come_first(run):
    outcomes = run(
        well=[(0, 15, 1), (230, 3)],
        overdue=[(200, 24)],
        skipped=[(0, 12), (30, 3)],
        unscored=[(0, 4), (290, 0, "?")],
        crept_up=[(200, 10), (250, 13), (300, 16)],
        relapsed=[(0, 20), (200, 2), (300, 7)],
        not_asked=[(280, 5, 1), (290, 0, "")],
        harm=[(300, 1, 1)],
    )
    assert list(by_id(outcomes, "attention").items()) == [
        ("harm", ["self_harm"]),
        ("not_asked", ["self_harm_not_rechecked", "unscored"]),
        ("crept_up", ["worsening"]),
        ("relapsed", ["worsening"]),
        ("unscored", ["unscored"]),
        ("overdue", ["overdue"]),
        ("skipped", ["overdue"]),
        ("well", []),
    ]
    assert (outcomes.attention.self_harm, outcomes.attention.self_harm_unknown) == (1, 2)
    assert [by_id(outcomes, "change")[name] for name in ("well", "harm")] == [-12, None]


@pytest.mark.parametrize("order", [1, -1])
def test_two_forms_on_one_day_are_reported_and_flatter_nothing(run, order):
    outcomes = run(a=[(0, 20), (0, 12), (150, 2, 1), (150, 7)][::order])
    [patient] = outcomes.patients
    assert (patient["index"]["total"], patient["follow_up"]["total"]) == (12, 7)
    assert (patient["self_harm"], outcomes.same_day.count) == (True, 2)
    assert "same_day_forms" in codes(outcomes)


def test_no_slip_hides_item_9(follow, tmp_path):
    rows = [
        ["undated", "soon", *form(3, 1)],
        ["typo", "2124-01-15", *form(0)],
        ["typo", on(9), *form(3, 1)],
        ["incomplete", on(9), *[""] * 8, 2],
        ["", on(0), *form(3, 1)],
        ["undated", on(0), *form(0)],
    ]
    outcomes = follow(write_csv(tmp_path / "v.csv", ["mrn", "date", *ITEM_NAMES], rows))
    assert set(by_id(outcomes, "self_harm").values()) == {True}
    assert {"self_harm_left_out", "future_dates", "forms_left_out"} <= codes(outcomes)
    assert outcomes.method.as_of == on(9)


def test_a_report_as_of_an_earlier_day(run):
    outcomes = run({"as_of": on(100)}, a=[(0, 15), (150, 2)])
    assert (by_id(outcomes, "status"), outcomes.left_out[0].reason) == (
        {"a": "waiting"},
        "after_as_of",
    )


rng = np.random.default_rng(1)
# For each patient, three forms or fewer: the day and the nine answers.
PEOPLE = {
    f"p{at}": [
        (day, form(int(rng.integers(1, 24)), int(rng.random() < 0.2)))
        for day in np.cumsum(rng.integers([0, 60, 40], [90, 200, 120]))[: rng.integers(1, 5)]
    ]
    for at in range(60)
}
LONG = [(name, on(day), answers) for name, own in PEOPLE.items() for day, answers in own]
LONG = [LONG[at] for at in rng.permutation(len(LONG))]
SITE = {name: "AB"[at % 2] for at, name in enumerate(PEOPLE)}


def by_plain_loops(names):
    found = np.zeros(4, int)
    for visits in map(PEOPLE.get, names):
        if raised := [(day, sum(answers)) for day, answers in visits if sum(answers) >= 10]:
            start, before = raised[0]
            later = [sum(answers) for day, answers in visits if 120 <= day - start <= 240]
            found += [1, 1, later[-1] <= before / 2, later[-1] < 5] if later else [1, 0, 0, 0]
    return tuple(found)


def side_by_side(path, names, cells=lambda answers: answers):
    header = [name.format(visit) for visit in ("baseline", "fu1", "fu2") for name in names]
    rows = [
        [name, SITE[name], *(cell for day, answers in own for cell in (on(day), *cells(answers)))]
        for name, own in PEOPLE.items()
    ]
    write_csv(path, ["id", "site", *header], rows)


def redcap(path):
    header = ["record_id", "redcap_event_name", "dob", "site", "phq9_date", *ITEM_NAMES]
    rows = [[name, "enrolment_arm_1", "1980-05-05", SITE[name], *[""] * 10] for name in PEOPLE]
    write_csv(
        path, header, rows + [[name, "visit_arm_1", "", "", day, *a] for name, day, a in LONG]
    )


def item_rows(path):
    rows = [
        [name, SITE[name], f"{day} 09:0{item}", QUESTIONS[item], answers[item]]
        for item in range(9)
        for name, day, answers in LONG
    ]
    write_csv(path, ["patient", "site", "answered_at", "question", "value"], rows)


def resources(observations):
    for name, day, answers in LONG:
        subject, pairs = {"reference": f"Patient/{name}"}, zip(ITEM_LOINC, answers, strict=True)
        if observations:
            about = {"resourceType": "Observation", "subject": subject, "effectiveDateTime": day}
            for code, answer in pairs:
                value = {"valueCodeableConcept": {"coding": [{"code": ANSWER_LOINC[answer]}]}}
                yield about | {"code": {"coding": [{"code": code}]}} | value
        else:
            items = [{"linkId": code, "answer": [{"valueInteger": a}]} for code, a in pairs]
            about = {"resourceType": "QuestionnaireResponse", "status": "completed"}
            yield about | {"subject": subject, "authored": day, "item": items}


def bundle(path):
    entries = [{"resource": one} for one in (*resources(True), *resources(False))]
    path.write_text(json.dumps({"resourceType": "Bundle", "entry": entries}, indent=1))


SHAPES = {
    "long": lambda path: write_csv(
        path,
        ["Patient ID", "Site", "Visit date", *ITEM_NAMES],
        [[n, SITE[n], f"{date.fromisoformat(day):%d/%m/%Y}", *a] for n, day, a in LONG],
    ),
    "totals": lambda path: write_csv(
        path,
        ["mrn", "site", "date", "PHQ-9", "Item 9"],
        [[n, SITE[n], day, sum(a), a[8]] for n, day, a in LONG],
    ),
    "suffixes": lambda path: side_by_side(path, [f"{n}_{{}}" for n in ("date", *ITEM_NAMES)]),
    "repeated headers": lambda path: side_by_side(path, ["Date", *QUESTIONS]),
    "totals side by side": lambda path: side_by_side(
        path, ["{}_date", "{}_phq9_total", "{}_phq9_q9"], lambda a: [sum(a), a[8]]
    ),
    "redcap": redcap,
    "item rows": item_rows,
    "fhir bundle": bundle,
    "fhir ndjson": lambda path: path.write_text("\n".join(map(json.dumps, resources(True)))),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_of_file_gives_the_same_outcomes(follow, tmp_path, shape):
    SHAPES[shape](tmp_path / "visits")
    outcomes = follow(tmp_path / "visits")
    assert counts(outcomes) == by_plain_loops(PEOPLE)
    assert {
        name: [(visit["date"], visit["total"], visit["self_harm"]) for visit in series]
        for name, series in by_id(outcomes, "series").items()
    } == {name: [(on(day), sum(a), a[8] > 0) for day, a in own] for name, own in PEOPLE.items()}
    if "fhir" not in shape:
        at_b = by_plain_loops([name for name in PEOPLE if SITE[name] == "B"])
        assert counts(outcomes.groups[1]) == at_b
        assert counts(follow(tmp_path / "visits", subset=["site=B"])) == at_b


def test_rates_go_by_the_clinician_at_the_index_and_the_list_by_the_latest(follow, tmp_path):
    rows = [["a", on(day), who, *form(12)] for day, who in ((0, "X"), (50, "Y"), (90, ""))]
    outcomes = follow(write_csv(tmp_path / "v.csv", ["id", "date", "provider", *ITEM_NAMES], rows))
    assert [(group.level, group.eligible) for group in outcomes.groups] == [("X", 1)]
    assert outcomes.patients[0]["groups"] == {"provider": "Y"}


def test_redcap_events_give_the_days_and_the_arm(follow, tmp_path):
    visits = [(1, "baseline_arm_1", 20), (1, "month_6_arm_1", 4), (2, "baseline_arm_2", 20)]
    rows = [[record, event, *form(total)] for record, event, total in visits]
    outcomes = follow(
        write_csv(tmp_path / "v.csv", ["record_id", "redcap_event_name", *ITEM_NAMES], rows)
    )
    assert [(g.factor, g.level, g.remission) for g in outcomes.groups] == [
        ("arm", "1", 1),
        ("arm", "2", 0),
    ]
    assert (outcomes.method.as_of, outcomes.attention.overdue) == (None, 0)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("mrn,date,scale,score a,{0},PHQ-9,15 a,{1},PHQ-9,6 a,{2},GAD-7,3", {}),
        ("mrn,date,measure,value a,{0},PHQ9_total,15 a,{1},PHQ9_total,6 a,{2},GAD7_total,3", {}),
        ("id,PHQ9_pre,PHQ9_post,pre_date,post_date a,15,6,{0},{1}", {"date": ["date"]}),
        ("id,phq9_baseline,phq9_6m,phq9_12m a,15,6,3", {}),
        ("id,when1,score1,when2,score2 a,{0},15,{1},6", {"total": ["score1", "score2"]}),
    ],
)
def test_files_of_totals(follow, tmp_path, text, options):
    (tmp_path / "v.csv").write_text(text.format(on(0), on(150), on(160)).replace(" ", "\n"))
    assert counts(follow(tmp_path / "v.csv", **options)) == (1, 1, 1, 0)


def test_a_formulas_zero_for_a_blank_form_is_no_remission(follow, tmp_path):
    rows = [["a", on(0), *form(15), 15], ["a", on(130), *[""] * 9, 7], ["a", on(150), *[""] * 9, 0]]
    file = write_csv(tmp_path / "v.csv", ["id", "date", *ITEM_NAMES, "phq9_total"], rows)
    assert counts(follow(file)) == (1, 1, 1, 0)


@pytest.mark.parametrize(
    ("header", "cells", "pointer"),
    [
        (["name", "date"], ["a", on(0)], "/patient"),
        (["id", "ordered", "resulted"], ["a", on(0), on(1)], "/date"),
        (["id", "date"], ["", on(0)], "/patient"),
        (["id", "date"], ["a", "03/04/2024"], "/date_order"),
    ],
)
def test_what_is_in_doubt_is_asked(follow, tmp_path, header, cells, pointer):
    with pytest.raises(Problem) as refusal:
        follow(write_csv(tmp_path / "v.csv", [*header, *ITEM_NAMES], [[*cells, *form(12)]]))
    assert refusal.value.errors[0].pointer == pointer
