"""`quartet secrets`."""

import secrets
import tempfile
from pathlib import Path

import click


@click.command("secrets")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--redis", default="redis:6379", show_default=True, help="Redis's host and port.")
def command(folder: Path, redis: str) -> None:
    """Generate what containers share: the internal secret and Redis's password.

    FOLDER is then their QUARTET_SECRETS_DIR. Secrets that it already holds are kept.
    """
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    _ensure(folder / "quartet_internal_secret", secrets.token_hex(32))
    password = _ensure(folder / "redis_password", secrets.token_hex(32))
    _ensure(folder / "redis.conf", f'requirepass {password}\nsave ""\n')
    _ensure(folder / "quartet_redis_url", f"redis://:{password}@{redis}")
    click.echo(f"The secrets are in {folder}.")


def _ensure(path: Path, text: str) -> str:
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
            draft.write(text)  # Only its owner can read such a file.
        Path(draft.name).replace(path)
    return path.read_text()
