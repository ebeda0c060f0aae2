"""Logistic regression by Newton's method, with design-based errors for a survey (Binder, 1983)."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from services.depression_phq9.cohort.descriptives import critical_t
from services.depression_phq9.cohort.design import Flags, Floats
from services.depression_phq9.cohort.distributions import chi_square_p, f_p, t_p
from services.depression_phq9.cohort.predictors import NotEstimableError, Predictors, wald_statistic
from services.depression_phq9.cohort.results import Logistic, OddsRatio, Ratio, WaldTest

# A coefficient with no finite estimate moves by about 1 at every step, while the others settle.
_MOST_STEPS = 25
_SETTLED = 1e-9
_STILL_MOVING = 1e-3
_MOST_HALVINGS = 30


class LogisticModel:
    """`positive` has an entry for each row of the sample."""

    def __init__(self, predictors: Predictors, positive: Flags) -> None:
        design, outcome = predictors.design, positive[predictors.rows]
        self.n, self.cases = design.size, int(outcome.sum())
        if self.cases in (0, self.n):
            raise NotEstimableError("everyone is on one side of a total of 10")
        try:
            beta, inverse, moving = _fit(predictors, outcome)
        except np.linalg.LinAlgError:
            raise NotEstimableError("the factors tell exactly who has 10 or more") from None
        covariance, self._df = inverse, np.inf
        if design.complex:
            fitted = special.expit(predictors.x @ beta)[predictors.patterns]
            covariance = predictors.sandwich(inverse, outcome - fitted)
            self._df = design.degrees_of_freedom
        own, variances = predictors.in_own_units(beta, covariance)
        self.ratios = {
            name: None if moving[at] else self._ratio(own[at], np.sqrt(variances[at]))
            for at, name in enumerate(predictors.names, start=1)
        }
        self.terms = [
            self._term(term.name, beta[span], covariance[span, span], any(moving[span]))
            for term, span in predictors.terms
        ]

    @np.errstate(over="ignore")
    def _ratio(self, beta: float, error: float) -> Ratio:
        low, high = np.exp(beta + np.array([-1, 1]) * critical_t(self._df) * error)
        p = t_p(beta / error, self._df)
        return Ratio(estimate=np.exp(beta), low=low, high=high, p=p)

    def _term(self, name: str, beta: Floats, covariance: Floats, is_moving: bool) -> WaldTest:
        wald, size = np.nan if is_moving else wald_statistic(beta, covariance, self._df), len(beta)
        if self._df == np.inf:
            return WaldTest(factor=name, statistic=wald, df=size, p=chi_square_p(wald, size))
        f, p = wald / size, f_p(wald / size, size, self._df)
        return WaldTest(factor=name, statistic=wald, f=f, df=size, df_denominator=self._df, p=p)


def _fit(predictors: Predictors, outcome: Flags) -> tuple[Floats, Floats, Flags]:
    """The coefficients, their inverse information, and which of them have not settled."""
    x, people, cases = predictors.x, predictors.totals(1), predictors.totals(outcome)

    def loss(beta: Floats) -> float:
        odds = x @ beta
        return float(people @ np.logaddexp(0, odds) - cases @ odds)

    beta = np.eye(predictors.width)[0] * special.logit(cases.sum() / people.sum())
    lowest = loss(beta)
    for _ in range(_MOST_STEPS):
        odds = x @ beta
        chance = special.expit(odds)
        inverse = predictors.inverse_gram(people * chance * special.expit(-odds))
        step = inverse @ (x.T @ (cases - people * chance))
        if abs(step).max() < _SETTLED:
            break
        moved = step
        for _ in range(_MOST_HALVINGS):
            if (reached := loss(beta + moved)) <= lowest + 1e-10 * abs(lowest):
                break
            moved = moved / 2
        beta, lowest = beta + moved, reached
    if not np.isfinite(step).all():
        raise np.linalg.LinAlgError
    return beta, inverse, abs(step) > _STILL_MOVING


def odds_ratios(
    crude: Sequence[LogisticModel], adjusted: LogisticModel | None, weighted: bool
) -> Logistic:
    """An adjusted ratio is given only beside a crude one with the same reference."""
    return Logistic(
        n=adjusted.n if adjusted else None,
        cases=adjusted.cases if adjusted else None,
        weighted=weighted,
        odds_ratios=[
            OddsRatio(
                factor=name[0],
                level=name[1],
                reference=name[2],
                crude=ratio,
                adjusted=adjusted.ratios.get(name) if adjusted else None,
            )
            for model in crude
            for name, ratio in model.ratios.items()
        ],
        terms=adjusted.terms if adjusted else [],
    )
