"""PostgreSQL's own URLs, as hosts hand them out, for the pg8000 driver."""

import ssl
from typing import Any

from sqlalchemy import URL

from core.refusal import Refusal

SCHEMES = ("postgres", "postgresql", "postgresql+pg8000")
SILENCE_SECONDS = 30

# pg8000's `ssl_context` for those of libpq's modes that check no certificate.
_UNVERIFIED = {"disable": False, "allow": None, "prefer": None, "require": True}
_VERIFIED = ("verify-ca", "verify-full")
_PASSED_ON = {"application_name", "unix_sock"}


def for_pg8000(url: URL) -> tuple[URL, dict[str, Any]]:
    """The URL for `create_engine`, and its `connect_args`."""
    options = {name: values[-1] for name, values in url.normalized_query.items()}
    context = _tls(options.pop("sslmode", "prefer"), options.pop("sslrootcert", None))
    if unknown := options.keys() - _PASSED_ON:
        raise Refusal(
            f"QUARTET_DATABASE_URL: leave out {', '.join(sorted(unknown))}. "
            "It takes sslmode, sslrootcert, application_name and unix_sock."
        )
    arguments = {"ssl_context": context, "timeout": SILENCE_SECONDS}
    return url.set(drivername="postgresql+pg8000", query=options), arguments


def cause_of(error: BaseException) -> str:
    """pg8000 raises a server's refusal as a dict of its fields, where `M` is the message."""
    fields = error.args[0] if error.args else None
    return str(fields.get("M") if isinstance(fields, dict) else error)


def _tls(mode: str, authority: str | None) -> ssl.SSLContext | bool | None:
    if mode not in (*_UNVERIFIED, *_VERIFIED):
        modes = ", ".join([*_UNVERIFIED, *_VERIFIED])
        raise Refusal(f"QUARTET_DATABASE_URL: sslmode must be one of {modes}.")
    # As in libpq, `require` checks the certificate once it is given an authority.
    if mode in _UNVERIFIED and not (mode == "require" and authority):
        return _UNVERIFIED[mode]
    try:
        context = ssl.create_default_context(cafile=None if authority == "system" else authority)
    except OSError:
        raise Refusal("QUARTET_DATABASE_URL: sslrootcert names no file of certificates.") from None
    context.check_hostname = mode == "verify-full"
    return context
