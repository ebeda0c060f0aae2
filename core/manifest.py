"""What a model version says about itself, and the checks on its files."""

import hashlib
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from pydantic import AwareDatetime, BaseModel, Field, JsonValue, ValidationError, field_validator

from core.errors import Problem
from core.schemas import VERSION_PATTERN, Notice

MANIFEST_FILE = "manifest.json"
MODEL_NAME_PATTERN = r"^[a-z0-9][a-z0-9-]{0,63}/[a-z0-9][a-z0-9-]{0,63}$"


class BrokenModel(Problem):
    """A version that must not be served."""

    def __init__(self, status: int = 409, code: str = "broken_model", detail: str = "") -> None:
        super().__init__(status, code, detail)


class Backbone(BaseModel):
    name: str
    revision: str | None = None


class Sample(BaseModel):
    """A made-up input, and what the model's `probe` gave for it when it was exported."""

    input: JsonValue
    output: JsonValue = None


class Manifest(BaseModel):
    format_version: Literal[1] = 1
    name: str = Field(pattern=MODEL_NAME_PATTERN)
    version: str = Field(default="unsealed", pattern=VERSION_PATTERN)
    created_at: AwareDatetime = Field(
        default_factory=lambda: datetime.now(UTC).replace(microsecond=0)
    )
    kind: str = Field(description="Tells the service's loader which family of model this is.")
    config: dict[str, Any] = Field(default={}, description="What the loader needs to know.")

    recipe: str = ""
    options: dict[str, Any] = {}
    parameters: dict[str, Any] = {}
    seed: int | None = None
    data_fingerprint: str | None = None
    backbone: Backbone | None = None
    metrics: dict[str, float] = Field(default={}, description="On held-out data.")
    baseline_metrics: dict[str, float] = {}
    credits: list[str] = []
    starter: str | None = Field(default=None, description="Digest of the starter it came from.")

    files: dict[str, str] = Field(default={}, description="SHA-256 by relative path.")
    samples: list[Sample] = []
    sample_tolerance: float = 1e-3

    @field_validator("files")
    @classmethod
    def _stay_inside_the_folder(cls, files: dict[str, str]) -> dict[str, str]:
        for path in map(PurePosixPath, files):
            if path.is_absolute() or ".." in path.parts or "\\" in str(path):
                raise ValueError("file names must be relative to the version's folder")
        return files

    @property
    def warnings(self) -> list[Notice]:
        """What its training found, for every reply that it gives."""
        return [Notice(**notice) for notice in self.config.get("warnings", ())]

    @classmethod
    def parse(cls, text: bytes) -> "Manifest":
        try:
            return cls.model_validate_json(text)
        except ValidationError as error:
            newer = error.errors()[0]["loc"] == ("format_version",)
            cause = "was written by a newer release of Quartet" if newer else "is damaged"
            raise BrokenModel(detail=f"The model's manifest {cause}.") from error

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        return cls.parse((folder / MANIFEST_FILE).read_bytes())

    def dump(self) -> bytes:
        return self.model_dump_json(indent=2).encode() + b"\n"

    def seal(self, folder: Path) -> "Manifest":
        """Record the folder's checksums, name the version after its content, and write it there."""
        sealed = self.model_copy(update={"files": checksums(folder)})
        content = sealed.model_dump_json(exclude={"version", "samples"}).encode()
        digest = hashlib.sha256(content).hexdigest()[:8]
        sealed.version = f"{self.created_at:%Y%m%d-%H%M%S}-{digest}"
        (folder / MANIFEST_FILE).write_bytes(sealed.dump())
        return sealed

    def verify(self, folder: Path) -> None:
        for name, expected in self.files.items():
            if not (folder / name).is_file() or checksum(folder / name) != expected:
                raise BrokenModel(
                    detail=f"Version {self.version} of {self.name}: {name} is missing or damaged."
                )


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def checksums(folder: Path) -> dict[str, str]:
    return {
        path.relative_to(folder).as_posix(): checksum(path)
        for path in sorted(folder.rglob("*"))
        if path.is_file() and path != folder / MANIFEST_FILE
    }
