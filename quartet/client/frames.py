"""pandas data frames in and out. pandas is optional, and is imported only to make a frame."""

import io
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from quartet.client.errors import QuartetError

if TYPE_CHECKING:
    import pandas as pd

_PROBLEM_MEMBERS = ("type", "title", "status", "code", "detail", "errors")


@runtime_checkable
class Frame(Protocol):
    """A DataFrame, or a Series as its one column."""

    @property
    def index(self) -> Any: ...
    @property
    def ndim(self) -> int: ...
    def to_json(self, *args: Any, **options: Any) -> Any: ...


def _as_json(frame: Frame, **options: Any) -> str:
    """pandas writes every kind of missing value as null."""
    return str(frame.to_json(orient="records", date_format="iso", double_precision=15, **options))


def _with_its_index(frame: Any) -> Any:
    """An index with a name is data, such as an id. One without is only a position."""
    table = frame if frame.ndim == 2 else frame.to_frame()
    levels = [name for name in table.index.names if name is not None and name not in table.columns]
    return table.reset_index(levels) if levels else table


def as_upload(frame: Frame) -> tuple[str, io.BytesIO]:
    """JSON Lines, as the server has to guess nothing about them: row N is line N."""
    return "frame.jsonl", io.BytesIO(_as_json(_with_its_index(frame), lines=True).encode())


def as_values(frame: Frame) -> Any:
    """A Series' values, or a dictionary for each row."""
    return json.loads(_as_json(_with_its_index(frame) if frame.ndim == 2 else frame))


def to_frame(records: Iterable[Mapping[str, Any]]) -> "pd.DataFrame":
    """Any list in a reply, such as `results` or `patients`. Nested names are joined with dots."""
    try:
        import pandas as pd
    except ModuleNotFoundError as error:
        raise QuartetError("A data frame needs pandas. Install it with pip.") from error
    frame = pd.json_normalize(list(records))
    # Where `interval` is null in some rows, `interval.low` and its like already say so.
    parents = {name.rpartition(".")[0] for name in frame.columns}
    empty = [name for name in frame.columns if name in parents and frame[name].isna().all()]
    return frame.drop(columns=empty)


def batch_frame(
    lines: Sequence[Mapping[str, Any]], warnings: Sequence[Mapping[str, str]], source: object
) -> "pd.DataFrame":
    """Named like the columns of a saved table. A frame's results have that frame's index."""
    frame = to_frame(map(_record, lines))
    kept = to_frame(line.get("kept", {}) for line in lines)
    frame = frame.join(kept.rename(columns=lambda name: f"input.{name}" if name in frame else name))
    if warnings:
        frame["batch_warnings"] = _messages(warnings)
    rows = [line["row"] for line in lines]
    if isinstance(source, Frame) and None not in rows:
        frame.index = source.index[[row - 1 for row in rows]]
    return frame


def _record(line: Mapping[str, Any]) -> dict[str, Any]:
    labels = {name: line[name] for name in ("id", "row", "file") if name in line}
    error, result = line.get("error", {}), line.get("result", {})
    # What a service adds to a refusal, such as `self_harm`, must not be lost.
    added = {name: value for name, value in error.items() if name not in _PROBLEM_MEMBERS}
    closing = {
        "warnings": _messages(result.get("warnings", [])),
        "error_code": error.get("code"),
        "error": error.get("detail"),
    }
    return {**labels, **result, **added, **closing}


def _messages(warnings: Sequence[Mapping[str, str]]) -> str | None:
    return " ".join(warning["message"] for warning in warnings) or None
