"""Anyone's summary, checked against its text sentence by sentence."""

from core.departure import CallerLeft, is_caller_waiting
from core.errors import Problem
from core.live import Loaded
from core.schemas import Notice
from services.summarizer.document import Document
from services.summarizer.draft import spans
from services.summarizer.entailment import Entailment
from services.summarizer.faithfulness import Checker
from services.summarizer.lexicon import Language
from services.summarizer.schemas import (
    MAX_CHECKED_SENTENCES,
    CheckedSentence,
    CheckReply,
    CheckRequest,
)
from services.summarizer.sentences import split
from services.summarizer.tracing import attributed

BY_WORDS = Notice(
    code="meaning_not_checked",
    message="There is no model of meaning for Indonesian: a true paraphrase is unsupported too.",
)


def check(
    request: CheckRequest, language: Language, model: Loaded[Entailment] | None
) -> CheckReply:
    claims = split(request.summary, language)
    if not 0 < len(claims) <= MAX_CHECKED_SENTENCES:
        detail = f"The summary must have from 1 to {MAX_CHECKED_SENTENCES} sentences."
        raise Problem(422, "invalid_request", detail, "/summary")
    sentences = Document.read(request.text, language).sentences
    checker = Checker(sentences, language, model.model if model else None)
    checked: list[CheckedSentence] = []
    for claim in claims:
        if not is_caller_waiting():
            raise CallerLeft
        verdict = checker.check(attributed(claim), checked[-1].text if checked else None)
        checked.append(
            CheckedSentence(
                text=claim.text,
                supported=verdict.supported,
                reason=verdict.reason,
                sources=spans(verdict.sources),
            )
        )
    return CheckReply(
        language=language,
        sentences=checked,
        model_version=model.version if model else None,
        warnings=model.warnings if model else [BY_WORDS],
    )
