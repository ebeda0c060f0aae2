"""What became of the rows of a job's data."""

from collections import Counter

from pydantic import BaseModel, Field

from core.schemas import Notice


class Rows(BaseModel):
    read: int = Field(default=0, description="Every row of the files, dropped ones too.")
    dropped: Counter[str] = Field(default_factory=Counter, description="Rows, by the reason.")
    labels: Counter[str] = Field(default_factory=Counter, description="Kept rows, by their label.")
    warnings: list[Notice] = Field(default=[], description="What was assumed about the files.")

    def describe(self) -> str:
        dropped = f" ({_listed(self.dropped)})" if self.dropped.total() else ""
        labels = f" Labels: {_listed(self.labels)}." if self.labels.total() else ""
        return f"Read {self.read:,} rows and dropped {self.dropped.total():,}{dropped}.{labels}"


def _listed(counts: Counter[str]) -> str:
    return "; ".join(f"{name}: {count:,}" for name, count in counts.most_common() if count)
