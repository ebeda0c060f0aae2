"""Requests and replies of the gateway's own routes."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, field_validator

from core.catalog import SERVICES
from core.schemas import Reply, Request, WholeNumber

ADMIN, METRICS, TRAINING = "admin", "metrics", "training"
SCOPES = (*SERVICES, TRAINING, METRICS, ADMIN)
DEFAULT_RATE_LIMIT = 60_000
LATEST_EXPIRY = datetime(2200, 1, 1, tzinfo=UTC)

if TYPE_CHECKING:
    ScopeName = str
else:
    ScopeName = Annotated[
        StrEnum("ScopeName", {name: name for name in SCOPES}), Field(strict=False)
    ]


class KeyRequest(Request):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"name": "clinic portal", "scopes": ["phq9"]}]}
    )

    name: str = Field(min_length=1, max_length=100, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$")
    scopes: list[ScopeName] = Field(
        default=list(SERVICES), min_length=1, max_length=50, description="`admin` holds all others."
    )
    rate_limit_per_minute: WholeNumber | None = Field(
        default=DEFAULT_RATE_LIMIT, ge=1, le=1_000_000_000, description="Null for no limit."
    )
    expires_at: Annotated[AwareDatetime, Field(strict=False)] | None = None

    @field_validator("expires_at")
    @classmethod
    def _check_expiry(cls, expiry: datetime | None) -> datetime | None:
        if expiry is not None and not datetime.now(UTC) < expiry < LATEST_EXPIRY:
            raise ValueError(f"must be in the future, and before {LATEST_EXPIRY.year}")
        return expiry


class Key(BaseModel):
    id: str
    name: str
    scopes: list[str]
    rate_limit_per_minute: int | None
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= datetime.now(UTC)

    @property
    def is_working_admin(self) -> bool:
        return ADMIN in self.scopes and self.revoked_at is None and not self.has_expired


class KeyReply(Reply, Key):
    pass


class NewKeyReply(KeyReply):
    key: str = Field(description="The secret. It is shown here once, and only its hash is stored.")


class KeysReply(Reply):
    keys: list[Key]


class AuditEntry(BaseModel):
    id: int
    time: datetime
    actor: str = Field(description="A key's id, `command-line` or `start-up`.")
    action: str
    detail: dict[str, Any]


class AuditReply(Reply):
    entries: list[AuditEntry] = Field(description="Newest first.")


class ServiceReadiness(BaseModel):
    ready: bool
    replicas: int
    ready_replicas: int
    models: dict[str, Any] = Field(description="Each model's version, or what is wrong with it.")
    problem: str | None


class StackReadiness(BaseModel):
    ready: bool
    services: dict[str, ServiceReadiness]
