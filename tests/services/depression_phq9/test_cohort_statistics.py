"""The figures beside R's, on a made-up survey with strata, clusters, weights and gaps."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import Problem
from tests.support.surveys import made_up_answers, write_survey

PEOPLE = 900
COMMON = {"group_by": ["sex", "site"], "subset": ["age>=25"]}


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    rng = np.random.default_rng(3)
    stratum, psu, site = rng.integers(0, [[8], [3], [3]], (3, PEOPLE))
    site[(stratum == 1) & (psu == 1)] = 0  # A cluster that lacks some groups.
    sex = rng.choice(["female", "male", ""], PEOPLE, p=[0.5, 0.45, 0.05])
    severity = rng.normal(0, 0.4, (8, 3))[stratum, psu] + 0.15 * site + rng.normal(size=PEOPLE)
    answers = made_up_answers(severity, rng).astype(object)
    answers[rng.random(answers.shape) < 0.01] = ""
    return write_survey(
        tmp_path_factory.mktemp("survey") / "survey.csv",
        answers,
        sex=sex,
        site=np.array(list("abc"))[site],
        age=rng.integers(18, 80, PEOPLE),
        w=rng.lognormal(5, 0.7, PEOPLE),
        stratum=stratum,
        psu=psu,
        lonely=np.where((stratum == 0) & (psu == 0), 99, stratum),
    )


@pytest.fixture(scope="module")
def r(file):
    if not shutil.which("Rscript"):
        pytest.skip("needs R and its survey package")
    command = ["Rscript", Path(__file__).with_name("reference.R"), file]
    lines = map(str.split, subprocess.check_output(command, text=True).splitlines())
    return {name: pytest.approx(list(map(float, rest)), rel=1e-6) for name, *rest in lines}


@pytest.fixture(scope="module")
def cohorts(analyse, file):
    survey = analyse(file, **COMMON, weight="w", strata="stratum", cluster="psu")
    return {"simple": analyse(file, **COMMON), "survey": survey}


def bounds(found):
    return [found.estimate, found.low, found.high]


def by_site(cohort, outcome):
    return next(t for t in cohort.chi_square if (t.factor, t.outcome) == ("site", outcome))


@pytest.mark.parametrize("kind", ["simple", "survey"])
def test_descriptives(r, cohorts, kind):
    cohort = cohorts[kind]
    assert bounds(cohort.prevalence) == r[f"{kind}.prevalence"]
    assert [*bounds(cohort.total.mean), cohort.total.sd] == r[f"{kind}.mean"]
    assert [cohort.reliability.cronbach_alpha] == r[f"{kind}.alpha"]


def test_a_subgroup_keeps_the_whole_design(r, cohorts):
    assert bounds(cohorts["survey"].groups[-1].prevalence) == r["survey.group"]


def test_chi_square(r, cohorts):
    simple, survey = (by_site(cohorts[kind], "item_3") for kind in ("simple", "survey"))
    assert [simple.statistic, simple.df, simple.p] == r["simple.chi_square"]
    assert [survey.f, survey.df, survey.df_denominator, survey.p] == r["survey.chi_square"]


@pytest.mark.parametrize("kind", ["simple", "survey"])
def test_regression_and_marginal_means(r, cohorts, kind):
    regression = cohorts[kind].regression
    columns = ("estimate", "standard_error", "p")
    table = [getattr(row, column) for column in columns for row in regression.coefficients]
    assert table == r[f"{kind}.coefficients"]
    terms = [getattr(term, column) for column in ("f", "p_adjusted") for term in regression.terms]
    assert terms == r[f"{kind}.terms"]
    means = {(mean.level, mean.outcome): bounds(mean) for mean in cohorts[kind].marginal_means}
    assert means["b", "total"] + means["b", "item_3"] == r[f"{kind}.marginal"]


@pytest.fixture(scope="module")
def chosen(analyse, file):
    designs = {"weights_only": {"weight": "w"}, "simple": {}}
    designs["survey"] = {"weight": "w", "strata": "stratum", "cluster": "psu"}
    choices = COMMON | {"continuous": ["age"], "reference": ["site=B"]}
    return {kind: analyse(file, **choices, **design) for kind, design in designs.items()}


@pytest.mark.parametrize("kind", ["simple", "survey", "weights_only"])
def test_odds_ratios(r, chosen, kind):
    logistic = chosen[kind].logistic
    names = [(row.factor, row.level, row.reference) for row in logistic.odds_ratios]
    assert names == [
        ("age", None, None),
        ("sex", "male", "female"),
        *(("site", s, "b") for s in "ac"),
    ]
    ratios = [getattr(row, name) for name in ("crude", "adjusted") for row in logistic.odds_ratios]
    assert [figure for ratio in ratios for figure in (*bounds(ratio), ratio.p)] == r[f"{kind}.odds"]
    assert [term.p for term in logistic.terms] == r[f"{kind}.odds_terms"]


@pytest.mark.parametrize("kind", ["simple", "survey"])
def test_table_1_and_a_regression_with_the_callers_choices(r, chosen, kind):
    cohort = chosen[kind]
    age, sex, _ = cohort.table_1
    shares = [row.from_10.share for row in sex.rows]
    ill = age.rows[0].from_10
    assert [ill.mean, ill.sd, age.p, *shares, sex.p] == r[f"{kind}.table_1"]
    assert sum(row.overall.n for row in sex.rows) + sex.missing[0] == cohort.n
    rows = cohort.regression.coefficients
    assert [*(c.estimate for c in rows), *(c.standard_error for c in rows)] == r[
        f"{kind}.continuous"
    ]


def test_a_level_with_no_case_has_no_ratio_and_spoils_no_other(analyse, tmp_path):
    cases = {"a": (10, 30), "b": (20, 20), "c": (0, 15)}
    people = [(s, ill) for s, counts in cases.items() for ill in np.repeat([2, 0], counts)]
    sites, answers = zip(*((site, [ill] * 9) for site, ill in people), strict=True)
    file = write_survey(tmp_path / "s.csv", answers, site=sites)
    cohort = analyse(file, group_by=["site"])
    b, c = cohort.logistic.odds_ratios
    assert (b.crude.estimate, c.crude, c.adjusted) == (pytest.approx(3), None, None)
    assert "separation" in [warning.code for warning in cohort.warnings]
    from_c = analyse(file, group_by=["site"], reference=["site=c"]).logistic
    assert [row.crude for row in from_c.odds_ratios] == [None, None]


def test_a_covariate_that_tells_the_outcome_has_no_ratio(analyse, tmp_path):
    rng = np.random.default_rng(0)
    answers = made_up_answers(rng.normal(size=200), rng)
    file = write_survey(tmp_path / "s.csv", answers, copy=answers.sum(axis=1))
    logistic = analyse(file, continuous=["copy"]).logistic
    assert not any(row.crude or row.adjusted for row in logistic.odds_ratios)


@pytest.mark.parametrize(("ours", "rs"), [("holm", "holm"), ("fdr_bh", "BH"), ("bonferroni",) * 2])
def test_corrections(r, analyse, file, ours, rs):
    assert [t.p_adjusted for t in analyse(file, **COMMON, correction=ours).chi_square] == r[rs]


def test_strata_without_clusters(r, analyse, file):
    test = by_site(analyse(file, **COMMON, weight="w", strata="stratum"), "item_3")
    assert [test.f, test.df, test.df_denominator, test.p] == r["strata_only.chi_square"]


def test_effect_sizes(r, cohorts):
    regression = cohorts["simple"].regression
    sizes = [regression.r_squared, *(term.partial_eta_squared for term in regression.terms)]
    assert sizes == r["simple.sizes"]


@pytest.mark.parametrize("kind", ["simple", "survey"])
def test_manova_is_always_unweighted(r, cohorts, kind):
    site = cohorts[kind].manova[1]
    for name in ("pillai", "wilks", "roy"):
        test = getattr(site, name)
        assert [test.statistic, test.f, test.df, test.df_denominator, test.p] == r[f"manova.{name}"]
    assert [site.hotelling.statistic] == r["manova.hotelling"]  # R approximates its F otherwise.
    marked = "manova_unweighted" in [warning.code for warning in cohorts[kind].warnings]
    assert (site.weighted, marked) == (False, kind == "survey")


def test_weights_alone_and_a_stratum_with_one_cluster(r, analyse, file):
    alone = analyse(file, **COMMON, weight="w")
    assert [alone.total.mean.standard_error] == r["weights_only.error"]
    lonely = analyse(file, **COMMON, weight="w", strata="lonely", cluster="psu")
    assert [lonely.total.mean.standard_error] == r["lonely.error"]


@settings(max_examples=20)
@given(
    st.lists(
        st.tuples(
            st.lists(st.sampled_from([0, 0, 1, 3, ""]), min_size=9, max_size=9),
            *[st.sampled_from([1, 2, 3, 1, 2, 0, ""])] * 4,
        ),
        min_size=1,
        max_size=25,
    ),
    st.sampled_from([{}, {"weight": "w"}, {"cluster": "c", "strata": "a"}, {"continuous": ["b"]}]),
)
def test_a_tiny_or_degenerate_file_gets_figures_or_a_refusal(analyse, file, rows, design):
    answers, a, b, c, w = zip(*rows, strict=True)
    tiny = write_survey(file.with_name("tiny.csv"), answers, a=a, b=b, c=c, w=w)
    try:
        cohort = analyse(tiny, coding="0-3", missing="prorate", group_by=["a", "b"], **design)
    except Problem as refusal:
        assert refusal.code in ("no_usable_rows", "invalid_design", "no_rows")
    else:
        assert cohort.n + sum(group.count for group in cohort.left_out) == cohort.rows_read
        assert sum(band.estimate for band in cohort.bands) == pytest.approx(1)


@pytest.mark.parametrize("people", range(11, 15))
def test_a_manova_with_barely_enough_people(analyse, tmp_path, people):
    answers = np.random.default_rng(0).integers(0, 4, (people, 9))
    file = write_survey(tmp_path / "s.csv", answers, sex=np.arange(people) % 2)
    [manova] = analyse(file, coding="0-3").manova
    assert manova.wilks.df_denominator == pytest.approx(people - 10)
