"""The summarizer's requests and replies."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from core.schemas import ModelReply, ModelRequest, Outcome, Reply, WholeNumber
from services.summarizer.examples import EXAMPLES
from services.summarizer.lexicon import Language
from services.summarizer.words import count_words

MAX_WORDS = 100_000
MAX_CHARACTERS = 1_500_000
MAX_TITLE_CHARACTERS = 1000
MAX_FOCUS_CHARACTERS = 1000
MAX_SUMMARY_CHARACTERS = 40_000
MAX_CHECKED_SENTENCES = 300

Method = Literal["extractive", "abstractive", "hybrid"]
Origin = Literal["copied", "written", "replaced"]
Reason = Literal[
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


def _within_limits(text: str) -> str:
    if not any(map(str.isalnum, text)):
        raise ValueError("The text holds no word")
    if len(text) > 2 * MAX_WORDS and count_words(text) > MAX_WORDS:
        raise ValueError(f"The text is over the limit of {MAX_WORDS:,} words")
    return text


Text = Annotated[str, Field(max_length=MAX_CHARACTERS), AfterValidator(_within_limits)]


class Options(BaseModel):
    """The choices that a single request, a batch and an evaluation share."""

    language: Language | None = Field(default=None, description="Detected when not given.")
    max_words: Annotated[WholeNumber, Field(ge=1, le=5000)] | None = Field(
        default=None, description="An upper limit. Words are counted between spaces."
    )
    max_sentences: Annotated[WholeNumber, Field(ge=1, le=200)] | None = None
    focus: str | None = Field(
        default=None,
        max_length=MAX_FOCUS_CHARACTERS,
        description="A name, a subject or a question to steer the summary to.",
    )
    beams: Annotated[WholeNumber, Field(ge=1, le=5)] = Field(
        default=1, description="BART's beam width. 1 is the fastest; the paper uses 5."
    )

    def options(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in Options.model_fields}


class SummarizeRequest(Options, ModelRequest):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"text": EXAMPLES["en"], "max_words": 50}]}
    )

    text: Text = Field(description=f"Up to {MAX_WORDS:,} words.")
    title: str | None = Field(default=None, max_length=MAX_TITLE_CHARACTERS)
    method: Method = Field(
        default="extractive",
        description="`extractive` copies sentences, `abstractive` has BART write them, and "
        "`hybrid` has BART rewrite the sentences that `extractive` finds.",
    )
    stream: bool = Field(
        default=False,
        description="Send server-sent events: each `sentence`, then `done` with the whole reply.",
    )


class Source(BaseModel):
    """A stretch of the request's text, in Unicode code points, end exclusive."""

    start: int
    end: int


class SummarySentence(BaseModel):
    text: str
    generated: bool = Field(description="False if `text` is exactly its one source.")
    origin: Origin = Field(
        default="copied",
        description="`copied` from the text, `written` by BART and checked, or copied to stand "
        "for a written sentence that failed the check: `replaced`.",
    )
    speaker: str | None = Field(default=None, description="Who said it, in a transcript.")
    sources: list[Source]


class SummarizeReply(ModelReply):
    summary: str = Field(description="Empty if no whole sentence fits; a warning then says so.")
    method: Method
    language: Language
    sentences: list[SummarySentence]

    def outcomes(self) -> Iterator[Outcome]:
        yield Outcome("method", self.method)
        yield Outcome("language", self.language)
        for sentence in self.sentences:
            yield Outcome("origin", sentence.origin)


class BatchResult(SummarizeReply):
    title: str | None = Field(default=None, description="A document's own, if it has one.")
    text: str | None = Field(
        default=None,
        description="What the offsets refer to: for a document, or with `return_text`.",
    )


class CheckRequest(ModelRequest):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"text": EXAMPLES["en"], "summary": "The ferry will run until June."}]
        }
    )

    text: Text = Field(description=f"The source, of up to {MAX_WORDS:,} words.")
    summary: Annotated[
        str, Field(max_length=MAX_SUMMARY_CHARACTERS), AfterValidator(_within_limits)
    ] = Field(description=f"Up to {MAX_CHECKED_SENTENCES} sentences.")
    language: Language | None = Field(default=None, description="Detected when not given.")


class CheckedSentence(BaseModel):
    text: str
    supported: bool = Field(description="False means not shown to be true, rather than false.")
    reason: Reason = Field(
        description="Supported: `copied`, `entailed` or `abridged`. Unsupported: `not_entailed`, "
        "`uncertain`, `wrong_number`, `wrong_name`, `wrong_person` or, where there is no model "
        "of meaning, `reworded`."
    )
    sources: list[Source] = Field(description="The closest sentences of the text.")


class CheckReply(Reply):
    language: Language
    sentences: list[CheckedSentence]
    model_version: str | None = Field(description="The checker's. Indonesian has none.")

    def outcomes(self) -> Iterator[Outcome]:
        for sentence in self.sentences:
            yield Outcome("reason", sentence.reason)


class RougeScore(BaseModel):
    precision: float
    recall: float
    f: float


class MethodScores(BaseModel):
    model_versions: list[str]
    mean_words: float
    scores: dict[str, RougeScore] = Field(description="Means over the articles, from 0 to 1.")
    lead: dict[str, RougeScore] = Field(
        description="The same for each article's first words, as many as its summary has."
    )


class EvaluateReply(Reply):
    articles: int
    methods: dict[Method, MethodScores]
