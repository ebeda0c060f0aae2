"""Settings that every deployable shares, read from `QUARTET_*` variables."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from core.catalog import SERVICES
from core.refusal import Refusal

MIB = 1024 * 1024


class Settings(BaseSettings):
    """Subclass this to add one deployable's own settings."""

    model_config = SettingsConfigDict(
        env_prefix="QUARTET_", env_ignore_empty=True, hide_input_in_errors=True
    )

    home: Path = Field(default=Path("~/.quartet"), validate_default=True)
    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=1, le=65535)
    services: Annotated[tuple[str, ...], NoDecode] = tuple(SERVICES)

    api_key: SecretStr | None = None
    generate_key: bool = True
    internal_secret: SecretStr | None = None

    store_url: str | None = None
    database_url: str | None = None
    redis_url: str | None = None

    threads: int | None = Field(default=None, ge=1)
    max_pinned_bytes: int = Field(default=512 * MIB, ge=1)
    max_json_bytes: int = Field(default=16 * MIB, ge=1)
    max_upload_bytes: int = Field(default=512 * MIB, ge=1)
    body_timeout_seconds: float = Field(default=20, gt=0)

    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"
    log_file: Path | None = None

    def __init__(self, **values: Any) -> None:
        try:
            # Containers get their secrets as files named after the variables.
            super().__init__(_secrets_dir=os.environ.get("QUARTET_SECRETS_DIR") or None, **values)
        except ValidationError as error:
            first = error.errors()[0]
            variable = "_".join(["quartet", *map(str, first["loc"][:1])]).upper()
            raise Refusal(f"{variable}: {first['msg'].removeprefix('Value error, ')}") from None

    @field_validator("home")
    @classmethod
    def _make_absolute(cls, home: Path) -> Path:
        return home.expanduser().absolute()

    @field_validator("log_level", mode="before")
    @classmethod
    def _ignore_case(cls, level: str) -> str:
        return level.upper()

    @field_validator("services", mode="before")
    @classmethod
    def _read_service_names(cls, given: str | tuple[str, ...]) -> tuple[str, ...]:
        names = given.replace(",", " ").lower().split() if isinstance(given, str) else given
        if not names or not set(names) <= set(SERVICES):
            raise ValueError(f"name one or more of {', '.join(SERVICES)}, separated by commas")
        return tuple(dict.fromkeys(names))

    def read_internal_secret(self) -> str | None:
        """The secret between the gateway and the services; None when one runs alone."""
        return self.internal_secret.get_secret_value() if self.internal_secret else None

    def make_home(self) -> Path:
        """Create the home folder, private to this user, as it holds keys and training data."""
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.home
