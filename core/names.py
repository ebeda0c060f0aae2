import unicodedata

# Normalising sorts a run of combining marks in quadratic time, so it gets short pieces.
_PIECE = 64


def normalise(name: str) -> str:
    """Reduce a column name to what matters: no case, accents, padding or punctuation."""
    if not name.isascii():
        pieces = (name[at : at + _PIECE] for at in range(0, len(name), _PIECE))
        name = "".join(unicodedata.normalize("NFKD", piece) for piece in pieces)
    return "".join(filter(str.isalnum, name.casefold()))
