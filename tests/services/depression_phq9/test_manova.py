import numpy as np
import pytest
from statsmodels.multivariate.multivariate_ols import multivariate_stats

from services.depression_phq9.cohort.manova import manova_tests

NAMES = {
    "pillai": "Pillai's trace",
    "wilks": "Wilks' lambda",
    "hotelling": "Hotelling-Lawley trace",
    "roy": "Roy's greatest root",
}


@pytest.mark.parametrize(
    ("outcomes", "df", "residual_df"), [(9, 1, 200), (9, 4, 30), (2, 1, 50), (3, 6, 12), (9, 2, 10)]
)
def test_the_four_tests_are_those_of_statsmodels(outcomes, df, residual_df):
    roots = np.zeros(outcomes)
    roots[:df] = np.random.default_rng(0).uniform(0.02, 0.4, min(df, outcomes))
    expected = multivariate_stats(roots, outcomes, df, residual_df)
    for name, test in manova_tests(roots, df, residual_df).items():
        figures = [test.statistic, test.df, test.df_denominator, test.f, test.p]
        assert figures == pytest.approx(list(expected.loc[NAMES[name]]))
