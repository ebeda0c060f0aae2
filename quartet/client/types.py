"""Replies and options, as `python -m tests.quartet.client_types` writes them."""

from collections.abc import Sequence
from typing import Any, Literal, NotRequired, TypedDict


class ScoreOptions(TypedDict, total=False):
    instrument: Literal["phq9", "phq8", "phq2"]
    scheme: Literal["standard", "paper"]
    difficulty: int | str | None
    previous_total: int | None


class Notice(TypedDict):
    code: str
    message: str


class Change(TypedDict):
    points: int
    direction: Literal["improved", "unchanged", "worsened"]
    response: bool | None
    remission: bool | None


class ScoreReply(TypedDict):
    warnings: list[Notice]
    total: int
    severity: Literal["minimal", "normal", "mild", "moderate", "moderately_severe", "severe"] | None
    screen_positive: bool
    self_harm: bool | None
    prorated: bool
    missing_items: list[int]
    instrument: Literal["phq9", "phq8", "phq2"]
    scheme: Literal["standard", "paper"]
    phq2_total: int | None
    phq2_positive: bool | None
    phq8_total: int | None
    difficulty: (
        Literal["not_difficult", "somewhat_difficult", "very_difficult", "extremely_difficult"]
        | None
    )
    change: Change | None


class Demographics(TypedDict, total=False):
    age: int | None
    sex: Literal["female", "male"] | None
    education: (
        Literal["less_than_high_school", "high_school", "some_college", "college_graduate"] | None
    )
    income: Literal["low", "middle", "high"] | None
    marital_status: (
        Literal["married", "partnered", "never_married", "divorced", "separated", "widowed"] | None
    )


class EstimateOptions(TypedDict, total=False):
    model_version: str | None
    demographics: Demographics | None
    text: str | None
    image: str | None


class EstimateReply(TypedDict):
    warnings: list[Notice]
    model_version: str
    severity: Literal["minimal", "normal", "mild", "moderate", "moderately_severe", "severe"]
    probabilities: dict[str, float]
    probability_10_or_more: float
    self_harm: bool | None
    missing_items: list[int]
    lowest_total: int
    highest_total: int


class NextOptions(TypedDict, total=False):
    model_version: str | None
    declined: Sequence[int]


class NextReply(TypedDict):
    warnings: list[Notice]
    model_version: str
    done: bool
    next_item: int | None
    question: str | None
    screen_positive: bool | None
    probability_10_or_more: float
    self_harm: bool | None


class CohortOptions(TypedDict, total=False):
    items: Sequence[str]
    coding: Literal["0-3", "1-4"] | None
    answer_map: Sequence[str]
    question_column: str | None
    answer_column: str | None
    sheet: str | None
    encoding: str | None
    missing: Literal["complete", "prorate"]
    subset: Sequence[str]
    weight: str | None
    strata: str | None
    cluster: str | None
    group_by: Sequence[str]
    continuous: Sequence[str]
    reference: Sequence[str]
    scheme: Literal["standard", "paper"]
    correction: Literal["holm", "fdr_bh", "bonferroni"]


class Share(TypedDict):
    estimate: float | None
    low: float | None
    high: float | None
    standard_error: float | None
    count: int


class SelfHarmSummary(TypedDict):
    count: int
    analysed: int
    left_out: int
    unanswered: int
    share: Share | None
    rows: list[int]


class Band(TypedDict):
    estimate: float | None
    low: float | None
    high: float | None
    standard_error: float | None
    count: int
    severity: Literal["minimal", "normal", "mild", "moderate", "moderately_severe", "severe"]


class Estimate(TypedDict):
    estimate: float | None
    low: float | None
    high: float | None
    standard_error: float | None


class Summary(TypedDict):
    n: int
    mean: Estimate
    sd: float | None
    minimum: int
    quartiles: list[int]
    maximum: int


class ItemSummary(TypedDict):
    n: int
    mean: Estimate
    sd: float | None
    minimum: int
    quartiles: list[int]
    maximum: int
    item: int
    counts: list[int]
    shares: list[float]


class Reliability(TypedDict):
    n: int
    weighted: bool
    cronbach_alpha: float | None
    low: float | None
    high: float | None
    alpha_without_item: list[float | None]
    item_rest_correlations: list[float | None]


class TableCell(TypedDict):
    n: int
    share: float | None
    mean: float | None
    sd: float | None


class TableRow(TypedDict):
    level: str | None
    overall: TableCell
    under_10: TableCell
    from_10: TableCell


class Characteristic(TypedDict):
    factor: str
    rows: list[TableRow]
    missing: list[int]
    p: float | None


class Group(TypedDict):
    factor: str
    level: str
    n: int
    prevalence: Share
    mean_total: Estimate


class Ratio(TypedDict):
    estimate: float | None
    low: float | None
    high: float | None
    p: float | None


class OddsRatio(TypedDict):
    factor: str
    level: str | None
    reference: str | None
    crude: Ratio | None
    adjusted: Ratio | None


class WaldTest(TypedDict):
    statistic: float | None
    f: float | None
    df: float | None
    df_denominator: float | None
    p: float | None
    p_adjusted: float | None
    factor: str


class Logistic(TypedDict):
    n: int | None
    cases: int | None
    weighted: bool
    odds_ratios: list[OddsRatio]
    terms: list[WaldTest]


class Crosstab(TypedDict):
    statistic: float | None
    f: float | None
    df: float | None
    df_denominator: float | None
    p: float | None
    p_adjusted: float | None
    factor: str
    outcome: str
    method: Literal["pearson", "rao_scott"]
    weighted: bool
    cramers_v: float | None
    sparse: bool
    levels: list[str]
    categories: list[str]
    counts: list[list[int]]
    shares: list[list[float]]


class Test(TypedDict):
    statistic: float | None
    f: float | None
    df: float | None
    df_denominator: float | None
    p: float | None
    p_adjusted: float | None


class Manova(TypedDict):
    factor: str
    n: int
    weighted: bool
    pillai: Test
    wilks: Test
    hotelling: Test
    roy: Test
    partial_eta_squared: float | None


class MarginalMean(TypedDict):
    estimate: float | None
    low: float | None
    high: float | None
    standard_error: float | None
    factor: str
    level: str
    outcome: str


class Coefficient(TypedDict):
    estimate: float | None
    low: float | None
    high: float | None
    standard_error: float | None
    factor: str | None
    level: str | None
    reference: str | None
    t: float | None
    p: float | None


class Term(TypedDict):
    statistic: float | None
    f: float | None
    df: float | None
    df_denominator: float | None
    p: float | None
    p_adjusted: float | None
    factor: str
    partial_eta_squared: float | None


class Regression(TypedDict):
    n: int
    weighted: bool
    r_squared: float | None
    coefficients: list[Coefficient]
    terms: list[Term]


class Origin(TypedDict):
    file: str | None
    sheet: str | None
    shape: Literal["forms", "item_rows", "side_by_side", "fhir"]


class ColumnsUsed(TypedDict):
    items: list[str]
    weight: str | None
    strata: str | None
    cluster: str | None
    subset: list[str]
    group_by: list[str]
    continuous: list[str]


class LeftOut(TypedDict):
    reason: Literal[
        "no_form",
        "outside_subset",
        "no_design",
        "zero_weight",
        "no_patient",
        "no_date",
        "after_as_of",
        "unreadable_answer",
        "missing_items",
    ]
    count: int
    self_harm: int
    self_harm_unknown: int
    rows: list[int]


class Method(TypedDict):
    instrument: Literal["phq9", "phq8", "phq2"]
    coding: Literal["0-3", "1-4"]
    missing: str
    scheme: Literal["standard", "paper"]
    subset: list[str]
    weighted: bool
    design_df: int | None
    correction: Literal["holm", "fdr_bh", "bonferroni"]


class CohortReply(TypedDict):
    warnings: list[Notice]
    n: int
    rows_read: int
    prorated: int
    prevalence: Share
    self_harm: SelfHarmSummary
    bands: list[Band]
    total: Summary
    total_shares: list[float]
    items: list[ItemSummary]
    reliability: Reliability | None
    table_1: list[Characteristic]
    groups: list[Group]
    logistic: Logistic | None
    chi_square: list[Crosstab]
    manova: list[Manova]
    marginal_means: list[MarginalMean]
    regression: Regression | None
    source: Origin
    columns: ColumnsUsed
    left_out: list[LeftOut]
    method: Method


class OutcomesOptions(TypedDict, total=False):
    items: Sequence[str]
    coding: Literal["0-3", "1-4"] | None
    answer_map: Sequence[str]
    question_column: str | None
    answer_column: str | None
    sheet: str | None
    encoding: str | None
    missing: Literal["complete", "prorate"]
    subset: Sequence[str]
    patient: str | None
    date: Sequence[str]
    total: Sequence[str]
    date_order: Literal["dmy", "mdy", "ymd"] | None
    window_days: str
    as_of: str | None
    overdue_days: int
    group_by: Sequence[str]


class Rate(TypedDict):
    estimate: float | None
    low: float | None
    high: float | None
    count: int
    n: int


class Rates(TypedDict):
    follow_up: Rate
    response: Rate
    remission: Rate
    response_among_followed_up: Rate
    remission_among_followed_up: Rate


class Measure(TypedDict):
    eligible: int
    followed_up: int
    response: int
    remission: int
    window_open: int
    rates: Rates


class GroupMeasure(TypedDict):
    eligible: int
    followed_up: int
    response: int
    remission: int
    window_open: int
    rates: Rates
    factor: str
    level: str | None
    screened: int


class AttentionCounts(TypedDict):
    any: int
    self_harm: int
    self_harm_unknown: int
    worsening: int
    overdue: int


class SameDay(TypedDict):
    count: int
    rows: list[int]


class OutcomeColumns(TypedDict):
    patient: str
    date: list[str]
    items: list[str]
    total: list[str]
    group_by: list[str]


class OutcomeMethod(TypedDict):
    instrument: Literal["phq9", "phq8", "phq2"]
    coding: Literal["0-3", "1-4"]
    missing: str
    subset: list[str]
    window_days: str
    overdue_days: int
    as_of: str | None


class Visit(TypedDict):
    date: str | None
    day: int | None
    total: int | None
    self_harm: bool | None
    row: int


class Patient(TypedDict):
    id: str
    attention: list[
        Literal["self_harm", "self_harm_not_rechecked", "worsening", "unscored", "overdue"]
    ]
    self_harm: bool | None
    worsening: bool
    overdue: bool
    status: Literal[
        "not_eligible", "waiting", "due", "missed", "no_response", "response", "remission"
    ]
    index: Visit | None
    follow_up: Visit | None
    last: Visit | None
    change: int | None
    days_since_last: int | None
    response: bool | None
    remission: bool | None
    groups: dict[str, str | None]
    series: list[Visit]


class OutcomesReply(TypedDict):
    warnings: list[Notice]
    eligible: int
    followed_up: int
    response: int
    remission: int
    window_open: int
    rates: Rates
    screened: int
    forms: int
    rows_read: int
    twelve_months: Measure
    groups: list[GroupMeasure]
    attention: AttentionCounts
    same_day: SameDay
    left_out: list[LeftOut]
    source: Origin
    columns: OutcomeColumns
    method: OutcomeMethod
    patients: list[Patient]


class InspectOptions(TypedDict, total=False):
    items: Sequence[str]
    coding: Literal["0-3", "1-4"] | None
    answer_map: Sequence[str]
    question_column: str | None
    answer_column: str | None
    sheet: str | None
    encoding: str | None


class Level(TypedDict):
    value: str
    count: int


class ColumnFacts(TypedDict):
    name: str
    description: str
    kind: Literal["number", "date", "text", "empty"]
    levels: list[Level] | None


class Suggestions(TypedDict):
    patient: list[str]
    date: list[str]
    total: list[str]
    weight: list[str]
    group_by: list[str]


class InspectReply(TypedDict):
    warnings: list[Notice]
    source: Origin
    sheets: list[str]
    rows: int
    columns: list[ColumnFacts]
    items: list[str]
    visits: list[list[str]]
    instrument: Literal["phq9", "phq8", "phq2"] | None
    coding: Literal["0-3", "1-4"] | None
    unknown_answers: list[Level]
    suggested: Suggestions


class Phq9BatchOptions(TypedDict, total=False):
    keep: Sequence[str]
    id_column: str | None
    sheet: str | None
    encoding: str | None
    start: int
    model_version: str | None
    items: Sequence[str]
    coding: Literal["0-3", "1-4"] | None
    answer_map: Sequence[str]
    question_column: str | None
    answer_column: str | None
    scheme: Literal["standard", "paper"]


class FieldError(TypedDict):
    pointer: str
    detail: str


class ProblemDocument(TypedDict):
    type: str
    title: str
    status: int
    code: str
    detail: str
    errors: list[FieldError]


class Phq9BatchLine(TypedDict):
    index: int
    id: str | None
    row: int | None
    file: NotRequired[str]
    kept: NotRequired[dict[str, str | None]]
    result: NotRequired[ScoreReply]
    error: NotRequired[ProblemDocument]


class ClassifyOptions(TypedDict, total=False):
    model_version: str | None
    explain: bool
    crisis_model_version: str | None


class Passage(TypedDict):
    start: int
    end: int


class Crisis(TypedDict):
    probability: float | None
    kind: Literal["own", "someone_else", "incitement"] | None
    spans: list[Passage]
    model_version: str


class Evidence(TypedDict):
    start: int
    end: int
    weight: float
    self_harm_language: bool


class Result(TypedDict):
    priority: Literal["urgent", "review", "none"]
    label: Literal["signs", "no_signs", "uncertain", "unsupported"]
    probability: float | None
    self_harm_language: bool | None
    crisis: Crisis
    unread: list[Passage]
    reason: Literal["no_words", "not_english"] | None
    explanation: list[Evidence] | None


class ClassifyReply(TypedDict):
    warnings: list[Notice]
    model_version: str
    results: list[Result]
    uncertain_band: list[float]
    disclaimer: str


class DepressionTextBatchOptions(TypedDict, total=False):
    keep: Sequence[str]
    id_column: str | None
    sheet: str | None
    encoding: str | None
    start: int
    model_version: str | None
    text_column: str | None
    explain: bool
    return_text: bool
    crisis_model_version: str | None


class DepressionTextBatchLine(TypedDict):
    index: int
    id: str | None
    row: int | None
    file: NotRequired[str]
    kept: NotRequired[dict[str, str | None]]
    result: NotRequired[Result]
    error: NotRequired[ProblemDocument]


class OutlineOptions(TypedDict, total=False):
    sheet: str | None
    encoding: str | None


class OutlineSource(TypedDict):
    file: str
    sheet: str | None


class OutlineColumn(TypedDict):
    name: str
    description: str


class OutlineReply(TypedDict):
    warnings: list[Notice]
    source: OutlineSource
    sheets: list[str]
    columns: list[OutlineColumn]
    suggested: dict[str, list[str]]


class SummarizeOptions(TypedDict, total=False):
    model_version: str | None
    language: Literal["en", "id"] | None
    max_words: int | None
    max_sentences: int | None
    focus: str | None
    beams: int
    title: str | None
    method: Literal["extractive", "abstractive", "hybrid"]


class Source(TypedDict):
    start: int
    end: int


class SummarySentence(TypedDict):
    text: str
    generated: bool
    origin: Literal["copied", "written", "replaced"]
    speaker: str | None
    sources: list[Source]


class SummarizeReply(TypedDict):
    warnings: list[Notice]
    model_version: str
    summary: str
    method: Literal["extractive", "abstractive", "hybrid"]
    language: Literal["en", "id"]
    sentences: list[SummarySentence]


class CheckOptions(TypedDict, total=False):
    model_version: str | None
    language: Literal["en", "id"] | None


class CheckedSentence(TypedDict):
    text: str
    supported: bool
    reason: Literal[
        "copied",
        "entailed",
        "abridged",
        "not_entailed",
        "uncertain",
        "wrong_number",
        "wrong_name",
        "wrong_person",
        "reworded",
    ]
    sources: list[Source]


class CheckReply(TypedDict):
    warnings: list[Notice]
    language: Literal["en", "id"]
    sentences: list[CheckedSentence]
    model_version: str | None


class SummarizerBatchOptions(TypedDict, total=False):
    keep: Sequence[str]
    id_column: str | None
    sheet: str | None
    encoding: str | None
    start: int
    model_version: str | None
    language: Literal["en", "id"] | None
    max_words: int | None
    max_sentences: int | None
    focus: str | None
    beams: int
    method: Literal["extractive", "abstractive", "hybrid"]
    text_column: str | None
    title: str | None
    return_text: bool


class BatchResult(TypedDict):
    warnings: list[Notice]
    model_version: str
    summary: str
    method: Literal["extractive", "abstractive", "hybrid"]
    language: Literal["en", "id"]
    sentences: list[SummarySentence]
    title: str | None
    text: str | None


class SummarizerBatchLine(TypedDict):
    index: int
    id: str | None
    row: int | None
    file: NotRequired[str]
    kept: NotRequired[dict[str, str | None]]
    result: NotRequired[BatchResult]
    error: NotRequired[ProblemDocument]


class EvaluateOptions(TypedDict, total=False):
    language: Literal["en", "id"] | None
    max_words: int | None
    max_sentences: int | None
    focus: str | None
    beams: int
    methods: Sequence[Literal["extractive", "abstractive", "hybrid"]]
    limit: int | None


class RougeScore(TypedDict):
    precision: float
    recall: float
    f: float


class MethodScores(TypedDict):
    model_versions: list[str]
    mean_words: float
    scores: dict[str, RougeScore]
    lead: dict[str, RougeScore]


class EvaluateReply(TypedDict):
    warnings: list[Notice]
    articles: int
    methods: dict[str, MethodScores]


class Cycle(TypedDict, total=False):
    cycle: float
    discharge_capacity_ah: float | None


class BatteryReference(TypedDict, total=False):
    nominal_capacity_ah: float
    cycles: Sequence[Cycle]
    chemistry: str | None


class PredictOptions(TypedDict, total=False):
    chemistry: str | None
    model_version: str | None
    eol_fraction: float | None
    eol_relative_to: Literal["nominal", "first"]
    references: Sequence[BatteryReference] | None


class Interval(TypedDict):
    low: int
    high: int
    level: float


class BatteryBand(TypedDict):
    cycle: list[int]
    low_ah: list[float]
    high_ah: list[float]


class Forecast(TypedDict):
    cycle: list[int]
    low_ah: list[float]
    high_ah: list[float]
    capacity_ah: list[float]
    later: BatteryBand


class Measured(TypedDict):
    cycle: list[int]
    capacity_ah: list[float]
    signals: dict[str, list[float | None]]


class PredictReply(TypedDict):
    warnings: list[Notice]
    status: Literal["ok", "end_of_life", "insufficient_history", "out_of_distribution"]
    failed: bool
    reason: Notice | None
    as_of_cycle: int
    rul_cycles: int | None
    interval: Interval | None
    soh: float | None
    eol_cycle: int | None
    nominal_capacity_ah: float | None
    eol_fraction: float
    eol_relative_to: Literal["nominal", "first"]
    eol_capacity_ah: float | None
    last_capacity_ah: float
    familiarity: float | None
    anomaly_score: float | None
    signals_used: list[str]
    references_used: list[int]
    forecast: Forecast | None
    history: Measured | None
    model_version: str


class BatteryBatchOptions(TypedDict, total=False):
    keep: Sequence[str]
    id_column: str | None
    sheet: str | None
    encoding: str | None
    start: int
    model_version: str | None
    nominal_capacity_ah: float | None
    chemistry: str | None
    eol_fraction: float | None
    eol_relative_to: Literal["nominal", "first"]
    same_batch: bool
    join: bool
    columns: Sequence[str]
    history: bool


class BatteryBatchLine(TypedDict):
    index: int
    id: str | None
    row: int | None
    file: NotRequired[str]
    kept: NotRequired[dict[str, str | None]]
    result: NotRequired[PredictReply]
    error: NotRequired[ProblemDocument]


class RecipeView(TypedDict):
    name: str
    description: str
    columns: dict[str, str]
    options: dict[str, Any]
    model: str
    parameters: dict[str, dict[str, Any]]
    defaults: dict[str, bool | int | float | str | None]
    optimizer: str
    max_trials: int
    metric: str
    baseline: str


class Catalogue(TypedDict):
    warnings: list[Notice]
    recipes: list[RecipeView]
    optimizers: list[str]
    backbones: list[str]


class DatasetView(TypedDict):
    warnings: list[Notice]
    id: str
    owner: str
    files: list[str]
    size: int
    created_at: str


class DatasetList(TypedDict):
    warnings: list[Notice]
    datasets: list[DatasetView]


class JobOptions(TypedDict, total=False):
    options: dict[str, Any]
    optimizer: Literal["ga", "aooa", "snake", "tuna", "tpe", "random"] | None
    max_trials: int | None
    max_seconds: float | None
    trial_seconds: float | None
    population: int
    prune: bool
    seed: int
    promote: bool
    credits: Sequence[str]


class Rows(TypedDict):
    read: int
    dropped: dict[str, int]
    labels: dict[str, int]
    warnings: list[Notice]


class Scores(TypedDict):
    name: str
    metrics: dict[str, float]
    intervals: dict[str, list[float]]
    behaviours: dict[str, float]
    outputs: list[str]


class Assessment(TypedDict):
    format_version: Literal[1]
    metric: str
    higher_is_better: bool
    candidate: Scores
    baseline: Scores
    live: Scores | None
    live_version: str | None
    export_deviation: float
    passed: bool
    reason: str


class JobView(TypedDict):
    warnings: list[Notice]
    id: str
    state: Literal["queued", "running", "succeeded", "failed", "cancelled"]
    message: str
    recipe: str
    dataset: str | None
    files: list[str]
    owner: str | None
    rows: Rows | None
    options: dict[str, Any]
    optimizer: str
    seed: int
    max_trials: int
    trials_done: int
    best_loss: float | None
    best_params: dict[str, bool | int | float | str | None] | None
    search_seconds: float
    seconds_left: float | None
    created_at: str
    finished_at: str | None
    model: str | None
    model_version: str | None
    metrics: dict[str, float] | None
    assessment: Assessment | None
    promote: bool
    promoted: bool
    error: ProblemDocument | None


class JobList(TypedDict):
    warnings: list[Notice]
    jobs: list[JobView]


class TrialView(TypedDict):
    number: int
    phase: int
    params: dict[str, bool | int | float | str | None]
    state: Literal["complete", "pruned", "failed"]
    losses: list[float]
    attempts: int
    seconds: float
    error: str | None
    loss: float | None


class TrialList(TypedDict):
    warnings: list[Notice]
    trials: list[TrialView]


class VersionView(TypedDict):
    version: str
    live: bool
    created_at: str
    recipe: str
    kind: str
    parameters: dict[str, Any]
    metrics: dict[str, float]
    baseline_metrics: dict[str, float]
    starter: bool
    has_report: bool
    warnings: list[Notice]
    objection: Notice | None


class ModelView(TypedDict):
    name: str
    live: str | None
    rollback_to: str | None
    versions: list[VersionView]
    problem: str | None


class ModelList(TypedDict):
    warnings: list[Notice]
    models: list[ModelView]


class ModelReply(TypedDict):
    warnings: list[Notice]
    name: str
    live: str | None
    rollback_to: str | None
    versions: list[VersionView]
    problem: str | None


class PromoteOptions(TypedDict, total=False):
    force: bool


class PruneOptions(TypedDict, total=False):
    keep: int
    dry_run: bool


class PruneReply(TypedDict):
    warnings: list[Notice]
    deleted: list[str]


class KeyReply(TypedDict):
    id: str
    name: str
    scopes: list[str]
    rate_limit_per_minute: int | None
    created_at: str
    expires_at: str | None
    revoked_at: str | None
    warnings: list[Notice]


class Key(TypedDict):
    id: str
    name: str
    scopes: list[str]
    rate_limit_per_minute: int | None
    created_at: str
    expires_at: str | None
    revoked_at: str | None


class KeysReply(TypedDict):
    warnings: list[Notice]
    keys: list[Key]


class KeyOptions(TypedDict, total=False):
    scopes: Sequence[
        Literal["phq9", "depression-text", "summarizer", "battery", "training", "metrics", "admin"]
    ]
    rate_limit_per_minute: int | None
    expires_at: str | None


class NewKeyReply(TypedDict):
    id: str
    name: str
    scopes: list[str]
    rate_limit_per_minute: int | None
    created_at: str
    expires_at: str | None
    revoked_at: str | None
    warnings: list[Notice]
    key: str


class AuditEntry(TypedDict):
    id: int
    time: str
    actor: str
    action: str
    detail: dict[str, Any]


class AuditReply(TypedDict):
    warnings: list[Notice]
    entries: list[AuditEntry]


class ServiceReadiness(TypedDict):
    ready: bool
    replicas: int
    ready_replicas: int
    models: dict[str, Any]
    problem: str | None


class StackReadiness(TypedDict):
    ready: bool
    services: dict[str, ServiceReadiness]
