"""What every document format is read into."""

from dataclasses import dataclass, field

from core.schemas import Notice


@dataclass(frozen=True)
class Extracted:
    text: str
    title: str | None = None
    warnings: list[Notice] = field(default_factory=list)
