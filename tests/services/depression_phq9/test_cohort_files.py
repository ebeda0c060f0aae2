"""Reading surveys as tools save them."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from core.errors import Problem
from services.depression_phq9.instrument import ANSWER_WORDS, QUESTIONS
from tests.support.surveys import ITEM_NAMES, made_up_answers, write_csv, write_survey

rng = np.random.default_rng(0)
ANSWERS = made_up_answers(rng.normal(size=60), rng)
WORDS = np.array(ANSWER_WORDS)[ANSWERS].tolist()
AGES = rng.integers(18, 70, 60)


def qualtrics(path):
    names = ["ResponseId", *(f"Q4_{item}" for item in range(1, 10))]
    texts = ["Response ID", *(f"How often? - {question}" for question in QUESTIONS)]
    imports = [f'{{"ImportId":"{name}"}}' for name in names]
    write_csv(path, names, [texts, imports, *([f"R_{i}", *row] for i, row in enumerate(WORDS))])


def spss(path):
    names = [f"v{item}" for item in range(9)]
    labels = {name: dict(enumerate(ANSWER_WORDS, start=1)) for name in names}
    frame = pd.DataFrame(ANSWERS + 1, columns=names)
    pyreadstat.write_sav(frame, path, column_labels=list(QUESTIONS), variable_value_labels=labels)


def workbook(path):
    with pd.ExcelWriter(path.open("wb"), engine="xlsxwriter") as book:
        pd.DataFrame({"Code book": QUESTIONS}).to_excel(book, sheet_name="Notes", index=False)
        pd.DataFrame(ANSWERS, columns=ITEM_NAMES).to_excel(book, startrow=2, index=False)


WRITERS = {
    "redcap": lambda path: write_survey(path, ANSWERS, record_id=range(60)),
    "decimal commas": lambda path: write_csv(
        path, ITEM_NAMES, [[f"{a},0" for a in row] for row in ANSWERS], delimiter=";"
    ),
    "numbered words": lambda path: write_csv(
        path, QUESTIONS, [[f"{a + 1} = {ANSWER_WORDS[a].lower()}" for a in row] for row in ANSWERS]
    ),
    "sas": lambda path: pyreadstat.write_xport(pd.DataFrame(ANSWERS, columns=ITEM_NAMES), path),
    "a row for each item": lambda path: write_csv(
        path,
        ["Patient ID", "Instrument", "Item", "Response"],
        [
            [person, scale, item + 1, WORDS[person][item] if scale == "PHQ-9" else "Not at all"]
            for scale, items in (("GAD-7", 7), ("PHQ-9", 9))
            for item in range(items)
            for person in range(60)
        ],
    ),
    "qualtrics": qualtrics,
    "spss": spss,
    "workbook": workbook,
}


def counts(cohort):
    return [item.counts for item in cohort.items]


def codes(cohort):
    return {warning.code for warning in cohort.warnings}


EXPECTED = [np.bincount(column, minlength=4).tolist() for column in ANSWERS.T]


@pytest.mark.parametrize("tool", WRITERS)
def test_every_export_gives_the_same_answers(analyse, tmp_path, tool):
    WRITERS[tool](tmp_path / "survey")
    cohort = analyse(tmp_path / "survey")
    assert counts(cohort) == EXPECTED
    assert codes(cohort) == {"self_harm", "no_groups"}


@pytest.mark.parametrize(
    "coded",
    [
        ANSWERS + 1,
        (ANSWERS + 1).clip(max=3),
        np.where(np.arange(60)[:, None] % 9 == np.arange(9), 0, ANSWERS + 1),
        ANSWERS + (np.arange(9) == 2),
    ],
    ids=["1-4", "1-4 without a 4", "0 for a skipped item", "one item recoded"],
)
def test_data_that_may_be_coded_from_one_is_not_scored_unasked(analyse, tmp_path, coded):
    with pytest.raises(Problem) as refusal:
        analyse(write_survey(tmp_path / "s.csv", coded))
    assert refusal.value.code == "ambiguous_coding"


def test_the_stated_coding_is_used(analyse, tmp_path):
    file = write_survey(tmp_path / "s.csv", ANSWERS + 1)
    assert counts(analyse(file, coding="1-4")) == EXPECTED
    with pytest.raises(Problem, match="not PHQ-9 answers"):
        analyse(file, coding="0-3")


def test_rows_left_out_are_listed_with_their_item_9(analyse, tmp_path):
    odd = [[7, *[1] * 8], [9, 99, "", *[2] * 6], ["often", *[1] * 8], [*[0] * 8, "Refused"]]
    file = write_survey(tmp_path / "s.csv", [*odd, *ANSWERS.tolist()])
    cohort = analyse(file)
    assert [(g.reason, g.rows, g.self_harm) for g in cohort.left_out] == [
        ("unreadable_answer", [4], 1),
        ("missing_items", [2, 3, 5], 2),
    ]
    harm = cohort.self_harm
    assert (harm.count, harm.left_out, harm.unanswered) == ((ANSWERS[:, 8] > 0).sum() + 3, 3, 1)

    prorated = analyse(file, missing="prorate")
    assert (prorated.n, prorated.prorated, prorated.items[8].n) == (62, 2, 61)
    assert prorated.total.mean.estimate == pytest.approx((ANSWERS.sum() + 9) / 62)


def test_doubtful_designs_are_pointed_out(analyse, tmp_path):
    columns = {"participant_id": [*range(30)] * 2, "svy_weight": AGES, "phq9_total": [0] * 60}
    cohort = analyse(write_survey(tmp_path / "s.csv", ANSWERS, **columns))
    assert {"weight_not_used", "repeated_respondents", "total_mismatch"} <= codes(cohort)


@pytest.mark.parametrize(
    ("name", "values", "advised"),
    [
        *((name, AGES + 40, False) for name in ("weight", "Wt", "weight_kg", "baseline_weight")),
        ("weight", AGES / 40, True),
        ("weight", AGES * 1000, True),
    ],
)
def test_body_weight_is_no_survey_weight(analyse, tmp_path, name, values, advised):
    cohort = analyse(write_survey(tmp_path / "s.csv", ANSWERS, **{name: values}))
    assert ("weight_not_used" in codes(cohort)) == advised


def test_an_enrolment_row_holds_for_the_persons_visits(analyse, tmp_path):
    rows = [
        row
        for at, (age, form) in enumerate(zip(AGES, ANSWERS, strict=True))
        for row in (
            [at, "week_12_arm_1", "", "", *form],
            [at, "enrol_arm_1", age, at % 2, *[""] * 9],
        )
    ]
    file = write_csv(
        tmp_path / "s.csv", ["record_id", "redcap_event_name", "age", "sex", *ITEM_NAMES], rows
    )
    cohort = analyse(file, subset=["age>=30"])
    assert (cohort.n, cohort.columns.group_by) == ((AGES >= 30).sum(), ["age", "sex"])
    assert (cohort.left_out[0].reason, cohort.self_harm.unanswered) == ("no_form", 0)


def test_a_phq8_is_scored_as_one(analyse, tmp_path):
    file = write_csv(tmp_path / "s.csv", [*ITEM_NAMES[:8], "sex"], np.c_[ANSWERS[:, :8], AGES % 2])
    cohort = analyse(file)
    assert (cohort.method.instrument, cohort.self_harm.unanswered) == ("phq8", 60)
    assert cohort.total.mean.estimate == pytest.approx(ANSWERS[:, :8].sum() / 60)
    assert "phq8" in codes(cohort)


@pytest.mark.parametrize("last", ["The last question", "SI", "Q9"])
def test_an_item_9_that_is_not_recognised_does_not_make_a_phq8(analyse, tmp_path, last):
    with pytest.raises(Problem, match="column 9 may be item 9"):
        analyse(write_csv(tmp_path / "s.csv", [*ITEM_NAMES[:8], last], ANSWERS))


def test_other_words_need_a_map(analyse, tmp_path):
    own = np.array(["Never", "Sometimes", "Often", "Always"])[ANSWERS]
    file = write_survey(tmp_path / "s.csv", own)
    with pytest.raises(Problem, match="answer_map"):
        analyse(file)
    assert (
        counts(analyse(file, answer_map=['{"sometimes": 1, "OFTEN": 2}', "Always=3"])) == EXPECTED
    )


@pytest.mark.parametrize(
    ("subset", "kept"),
    [
        (["age>=40"], AGES >= 40),
        (["Age >= 30 and age < 50"], (AGES >= 30) & (AGES < 50)),
        (["site=north, EAST"], np.arange(60) % 3 < 2),
        (["site in ['North']"], np.arange(60) % 3 == 0),
        (["site != Arts and Crafts"], np.arange(60) % 3 < 2),
        (["adult"], AGES > 30),
    ],
)
def test_subsets(analyse, tmp_path, subset, kept):
    sites = ["North", "East", "Arts and Crafts"] * 20
    file = write_survey(tmp_path / "s.csv", ANSWERS, age=AGES, site=sites, adult=AGES > 30)
    cohort = analyse(file, subset=subset)
    assert cohort.total.mean.estimate == pytest.approx(ANSWERS[kept].sum() / kept.sum())


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"subset": ["site=Nroth"]}, "invalid_subset"),
        ({"subset": ["site>3"]}, "invalid_subset"),
        ({"subset": ["age"]}, "invalid_subset"),
        ({"subset": ["age>200"]}, "no_usable_rows"),
        ({"group_by": ["name"]}, "too_many_levels"),
        ({"group_by": ["town"]}, "missing_column"),
        ({"weight": "site"}, "invalid_cell"),
        ({"cluster": "site"}, "invalid_design"),
        ({"continuous": ["site"]}, "invalid_cell"),
        ({"reference": ["age=ancient"]}, "invalid_reference"),
        ({"reference": ["site=North"]}, "invalid_reference"),
        ({"items": ITEM_NAMES[:8]}, "invalid_items"),
    ],
)
def test_a_request_that_does_not_fit_the_file_is_refused(analyse, tmp_path, options, code):
    names = [f"person {number}" for number in range(60)]
    file = write_survey(tmp_path / "s.csv", ANSWERS, age=AGES, site=["North"] * 60, name=names)
    with pytest.raises(Problem) as refusal:
        analyse(file, **options)
    assert refusal.value.code == code


@pytest.mark.parametrize(
    ("name", "items", "n", "positive"),
    [
        ("studentlife_phq9.csv", [], 84, 15),
        ("mendeley_students_5th_edition.csv", [], 682, 321),
        ("malaysia_ukm_students.csv", ["D1 to D9"], 223, 80),
        ("DPQ_I.xpt", [], 5134, 415),
    ],
)
def test_real_exports_give_their_known_counts(analyse, shared_data, name, items, n, positive):
    cohort = analyse(shared_data / "phq9/exports" / name, items=items)
    assert (cohort.n, cohort.prevalence.count) == (n, positive)


def test_nhanes_2013_2016_matches_the_published_prevalence(analyse, shared_data):
    cohort = analyse(
        shared_data / "phq9/nhanes_2005_2018.csv.gz",
        weight="WTMEC2YR",
        strata="SDMVSTRA",
        cluster="SDMVPSU",
        subset=["cycle=2013-2014,2015-2016", "RIDAGEYR>=20"],
        group_by=["RIAGENDR"],
    )
    shares = {group.level: round(100 * group.prevalence.estimate, 1) for group in cohort.groups}
    assert (cohort.n, round(100 * cohort.prevalence.estimate, 1)) == (9942, 8.1)
    assert shares == {"male": 5.5, "female": 10.4}


def test_a_factors_levels_are_grouped_as_a_reader_would(analyse, tmp_path):
    columns = {
        "Age": ["Prefer not to say", 999, *range(20, 78)],
        "Gender": ["Female", " ｆemale.", "Male"] * 20,
        "Education": ["None", "School", "NA"] * 20,
        "Income": np.arange(60) + 0.5,
    }
    cohort = analyse(write_survey(tmp_path / "s.csv", ANSWERS, **columns))
    assert {group.level: group.n for group in cohort.groups} == {
        "18-24": 5,
        "25-34": 10,
        "35-44": 10,
        "45-54": 10,
        "55-64": 10,
        "65+": 13,
        "Female": 40,
        "Male": 20,
        "None": 20,
        "School": 20,
        "up to 15.25": 15,
        "over 15.25 to 30": 15,
        "over 30 to 44.75": 15,
        "over 44.75": 15,
    }


@pytest.mark.parametrize(
    ("name", "usual", "odd", "is_doubted"),
    [
        ("sex", [1, 2], 9, True),
        ("income", range(20_000, 50_000, 500), 99_999, True),
        ("visits", range(20), -99, True),
        ("visits", range(8), 9, False),
        ("age", range(20, 50), 999, False),  # It is read as no answer.
    ],
)
def test_a_number_that_may_mean_no_answer_is_pointed_out(
    analyse, tmp_path, name, usual, odd, is_doubted
):
    column = {name: [odd, *np.resize(usual, 59)]}
    cohort = analyse(write_survey(tmp_path / "a.csv", ANSWERS, **column), group_by=[name])
    assert ("possible_missing_code" in codes(cohort)) == is_doubted
