"""FHIR Bundles and NDJSON as a table with a row for each form."""

import io
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

from pydantic_core import from_json

from core.children.files import Limits, run_in_child
from core.errors import Problem
from core.schemas import Notice
from core.tables import Table
from core.tables.grid import Grid
from services.depression_phq9.fhir.forms import COLUMNS, OPTIONAL_COLUMNS, Collector

_LIMITS = Limits(seconds=240, advice="Send a large Bundle as NDJSON, or in parts.")
_PEEKED_BYTES = 65_536
_RESOURCE = re.compile(r'"resourceType"\s*:\s*"[A-Z]')
_SKIPPED = {
    "other_questionnaires": "Responses with no PHQ-9 item that was recognised, left out",
    "entered_in_error": "Resources marked entered-in-error, left out",
}

Contents = tuple[list[list[str]], dict[int, Problem], Counter[str]]


def is_fhir(file: BinaryIO) -> bool:
    start = _start(file)
    text = start.decode(json.detect_encoding(start), errors="ignore").lstrip()
    return text.startswith(("{", "[")) and _RESOURCE.search(text) is not None


def read_fhir(
    file: BinaryIO, link_ids: Sequence[str]
) -> tuple[Table, list[Notice], dict[int, Problem]]:
    """Rows are numbered as the forms come. See `Survey` for the rest."""
    rows, faults, skipped = run_in_child(_LIMITS, _read, file, link_ids)
    notices = [
        Notice(code=code, message=f"{_SKIPPED[code]}: {n:,}.") for code, n in skipped.items()
    ]
    if not rows:
        detail = (
            "The file has no QuestionnaireResponse or Observation with the PHQ-9's LOINC codes or "
            "wording. Give the nine linkIds, in the form's order, with `items`."
        )
        raise Problem(422, "items_not_found", detail, "/items")
    used = [
        at
        for at, name in enumerate(COLUMNS)
        if name not in OPTIONAL_COLUMNS or any(row[at] for row in rows)
    ]
    names = [list(COLUMNS)[at] for at in used]
    if link_ids:  # So that `items` names columns here as in any other file.
        names[-len(link_ids) :] = link_ids
    records = enumerate(([row[at] for at in used] for row in rows), start=1)
    return Table(Grid(names, records, [list(COLUMNS.values())[at] for at in used])), notices, faults


def _start(file: BinaryIO) -> bytes:
    file.seek(0)
    start = file.read(_PEEKED_BYTES)
    file.seek(0)
    return start


def _read(file: BinaryIO, link_ids: Sequence[str]) -> Contents:
    collector = Collector(link_ids)
    text = io.TextIOWrapper(file, json.detect_encoding(_start(file)), errors="replace")
    for document in _documents(text):
        for address, resource in _resources(document):
            collector.add(resource, address)
    return *collector.rows(), collector.skipped


def _documents(text: io.TextIOWrapper) -> Iterator[object]:
    """One, or one a line. A damaged line refuses the file: it may be a patient's last form."""
    is_first = True
    for number, line in enumerate(text, start=1):
        if line.strip():
            try:
                yield from_json(line)
            except ValueError:
                yield _parsed(line + text.read() if is_first else line, number)
            is_first = False


def _parsed(text: str, line: int) -> object:
    try:
        return from_json(text)
    except ValueError as error:
        detail = f"The FHIR file is not valid JSON. Counting from its line {line}: {error}."
        raise Problem(422, "unreadable_file", detail, "/file") from None


def _resources(node: object, address: object = None) -> Iterator[tuple[object, dict[str, Any]]]:
    """Each with the address that its Bundle gives it."""
    if isinstance(node, list):
        for part in node:
            yield from _resources(part)
    elif isinstance(node, dict) and node.get("resourceType") == "Bundle":
        for entry in node["entry"] if isinstance(node.get("entry"), list) else ():
            if isinstance(entry, dict):
                yield from _resources(entry.get("resource"), entry.get("fullUrl"))
    elif isinstance(node, dict):
        yield address, node
