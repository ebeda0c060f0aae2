"""From a cohort's rows to every figure in the reply."""

from collections.abc import Iterator

import numpy as np

from services.depression_phq9.cohort import descriptives
from services.depression_phq9.cohort.cautions import cautions
from services.depression_phq9.cohort.comparisons import compare
from services.depression_phq9.cohort.options import CohortOptions
from services.depression_phq9.cohort.results import (
    Band,
    CohortReply,
    ColumnsUsed,
    ItemSummary,
    Method,
    SelfHarmSummary,
)
from services.depression_phq9.cohort.sample import Sample
from services.depression_phq9.cohort.source import Source
from services.depression_phq9.instrument import (
    BAND_OF_TOTAL,
    BANDS,
    CUT_OFF,
    OPTIONS,
    TOP_ANSWER,
    UNANSWERED,
)
from services.depression_phq9.surveys.accounts import LISTED_ROWS
from services.depression_phq9.surveys.layout import instrument_of


# A figure that the data cannot give, such as 0/0, becomes null in the reply.
@np.errstate(divide="ignore", invalid="ignore")
def analyse(source: Source, sample: Sample, options: CohortOptions) -> CohortReply:
    design, totals, complete = sample.design, sample.totals, sample.complete
    weighted = source.weight is not None
    bands = np.array(BAND_OF_TOTAL[options.scheme])[totals]
    compared = compare(source, sample, options)
    return CohortReply(
        n=design.size,
        rows_read=len(source.row_numbers),
        prorated=int((~complete).sum()),
        prevalence=descriptives.share(totals >= CUT_OFF, design),
        self_harm=_self_harm(source, sample),
        bands=[
            Band(severity=severity, **descriptives.share(bands == band, design).model_dump())
            for band, severity in enumerate(BANDS[options.scheme])
        ],
        total=descriptives.summary(totals, design),
        total_shares=descriptives.shares(
            totals, TOP_ANSWER * len(source.items) + 1, design
        ).tolist(),
        items=list(_items(sample)),
        reliability=descriptives.reliability(
            sample.answers[complete], design.within(complete), weighted
        ),
        table_1=compared.table_1,
        groups=compared.groups,
        logistic=compared.logistic,
        chi_square=compared.chi_square,
        manova=compared.manova,
        marginal_means=compared.marginal_means,
        regression=compared.regression,
        source=source.origin,
        columns=ColumnsUsed(
            items=[item.name for item in source.items],
            weight=source.weight.name if source.weight else None,
            strata=source.strata.name if source.strata else None,
            cluster=source.cluster.name if source.cluster else None,
            subset=[condition.column.name for condition in source.conditions],
            group_by=[factor.name for factor in compared.factors],
            continuous=[covariate.name for covariate in compared.covariates],
        ),
        left_out=sample.left_out,
        method=Method(
            **options.model_dump(include={"missing", "scheme", "subset", "correction"}),
            instrument=instrument_of(source.items),
            coding=sample.coding,
            weighted=weighted,
            design_df=design.degrees_of_freedom if design.complex else None,
        ),
        warnings=cautions(source, sample) + compared.warnings,
    )


def _items(sample: Sample) -> Iterator[ItemSummary]:
    for item, column in enumerate(sample.answers.T, start=1):
        if (rows := column < UNANSWERED).any():
            answers, design = column[rows], sample.design.within(rows)
            yield ItemSummary(
                **descriptives.summary(answers, design).model_dump(),
                item=item,
                counts=np.bincount(answers, minlength=OPTIONS).tolist(),
                shares=descriptives.shares(answers, OPTIONS, design).tolist(),
            )


def _self_harm(source: Source, sample: Sample) -> SelfHarmSummary:
    answered = ~sample.self_harm_unknown[sample.analysed]
    flags = sample.self_harm[sample.analysed][answered]
    return SelfHarmSummary(
        count=sample.self_harm.sum(),
        analysed=flags.sum(),
        left_out=(sample.self_harm & ~sample.analysed).sum(),
        unanswered=sample.self_harm_unknown.sum(),
        share=descriptives.share(flags, sample.design.within(answered)) if len(flags) else None,
        rows=source.row_numbers[sample.self_harm][:LISTED_ROWS].tolist(),
    )
