"""The language detector that both text services use."""

from functools import cache
from typing import Any


def log_likelihoods(text: str) -> dict[str, float]:
    """By language code, the likeliest first. Only their differences mean anything."""
    return dict(_identifier().rank(text))


@cache
def _identifier() -> Any:
    """Loaded on first need, as it takes 75 MB."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)
