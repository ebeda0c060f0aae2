"""One request, with its models chosen, to its sentences and its reply."""

from collections.abc import Generator

from core.threads import IsCancelled
from services.summarizer import methods
from services.summarizer.catalog import Models
from services.summarizer.draft import Draft
from services.summarizer.extractive import extractive, read_brief
from services.summarizer.lexicon import Language
from services.summarizer.schemas import SummarizeReply, SummarizeRequest, SummarySentence
from services.summarizer.writer import Writer

Step = SummarySentence | SummarizeReply


def summarize(
    request: SummarizeRequest,
    language: Language,
    models: Models,
    cancelled: IsCancelled = lambda: False,
) -> Generator[Step, None, None]:
    """Each sentence when it is final, then the reply."""
    brief = read_brief(request, language, models.forest.model)
    draft = Draft(brief.document, brief.budget)
    if models.bart is None:
        yield from extractive(brief, draft)
    else:
        method = methods.hybrid if request.method == "hybrid" else methods.abstractive
        checker = models.checker.model if models.checker else None
        if checker is None and language == "en":
            message = "The checker is not prepared, so only the text's own wording is kept."
            draft.warn("meaning_not_checked", message)
        writer = Writer(models.bart.model, language, request.beams, cancelled, checker)
        yield from method(brief, draft, writer)
    yield SummarizeReply(
        summary=draft.text(),
        method=request.method,
        language=language,
        sentences=draft.sentences,
        warnings=[*models.warnings, *brief.warnings, *draft.warnings],
        model_version=models.version,
    )
