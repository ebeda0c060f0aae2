import unicodedata


def normalise(name: str) -> str:
    """Reduce a column name to what matters: no case, accents, padding or punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))
