"""Sentences of summaries, each marked as supported by its text or not."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from core.tables import Row, Table, open_table
from services.summarizer.document import Document
from services.summarizer.entailment import Entailment
from services.summarizer.faithfulness import Checker, Verdict
from trainer.recipes.rows import Rows

COLUMNS = ("text", "sentence", "sentences", "supported")
_LABELS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


class Claim(NamedTuple):
    text: str
    sentence: str
    supported: bool


def read_claims(files: Sequence[Path], rows: Rows) -> list[Claim]:
    claims: dict[Claim, None] = {}
    for file in files:
        with open_table(file, expect=COLUMNS) as table:
            column = table.require("text", "article")
            for row in table:
                for sentence, label in _labelled(table, row):
                    rows.read += 1
                    claim = Claim(table.text(row, column), sentence, bool(label))
                    if label is None:
                        rows.dropped["its raters disagree"] += 1
                    elif not all(any(map(str.isalnum, text)) for text in claim[:2]):
                        rows.dropped["no text or no sentence"] += 1
                    elif claim in claims:
                        rows.dropped["a repeat"] += 1
                    else:
                        claims[claim] = None
                        rows.labels["supported" if label else "unsupported"] += 1
            rows.warnings += table.notices
    return list(claims)


def _labelled(table: Table, row: Row) -> Iterator[tuple[str, bool | None]]:
    if (rated := table.find("sentences")) is None:
        column = table.require("supported")
        if (label := _LABELS.get(table.text(row, column).lower())) is None:
            raise table.problem(row, column, "must be true or false")
        yield table.text(row, table.require("sentence")), label
        return
    try:
        for one in table.json(row, rated):
            is_unanimous = one["supported_votes"] in (0, one["votes"])
            yield str(one["text"]), one["supported_votes"] > 0 if is_unanimous else None
    except (KeyError, TypeError):
        cause = "must list objects with `text`, `votes` and `supported_votes`"
        raise table.problem(row, rated, cause) from None


def verdicts(model: Entailment, claims: Sequence[Claim]) -> list[Verdict]:
    texts = {claim.text for claim in claims}
    checkers = {text: Checker(Document.read(text, "en").sentences, "en", model) for text in texts}
    return [checkers[claim.text].check(claim.sentence) for claim in claims]
