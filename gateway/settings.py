"""The gateway's own settings."""

from typing import Annotated

from pydantic import Field, HttpUrl, PositiveFloat, field_validator
from pydantic_settings import NoDecode

from core.catalog import SERVICES, TRAINER
from core.settings import Settings

Replicas = Annotated[list[HttpUrl], Field(min_length=1)]


class GatewaySettings(Settings):
    upstreams: dict[str, Replicas] = Field(default_factory=dict)
    timeouts: dict[str, PositiveFloat] = Field(default_factory=dict)
    cors_origins: Annotated[tuple[str, ...], NoDecode] = ()

    @field_validator("upstreams")
    @classmethod
    def _check_upstreams(cls, upstreams: dict[str, Replicas]) -> dict[str, Replicas]:
        names = [*SERVICES, TRAINER.name]
        if not set(upstreams) <= set(names):
            raise ValueError(f"the names must be among {', '.join(names)}")
        if any(url.path != "/" or url.username for urls in upstreams.values() for url in urls):
            raise ValueError("give each replica as http://HOST:PORT, with no path or user")
        return upstreams

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _read_origins(cls, given: str | tuple[str, ...]) -> tuple[str, ...]:
        origins = given.replace(",", " ").split() if isinstance(given, str) else given
        return tuple(origin.rstrip("/").lower() for origin in origins)
