"""The web console: static files, served with a strict content security policy."""

import base64
import hashlib
from pathlib import Path

from fastapi import FastAPI
from starlette.responses import Response

from core.errors import Problem
from core.settings import Settings

STATIC = Path(__file__).with_name("static")

_MEDIA_TYPES = {
    ".css": "text/css",
    ".csv": "text/csv",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".woff2": "font/woff2",
}
_NOTHING = "default-src 'none'; base-uri 'none'; form-action 'none'"
_POLICY = (
    f"{_NOTHING}; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "font-src 'self'; frame-src 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)


class ConsoleSettings(Settings):
    # Shown when item 9 is positive, or a post speaks of self-harm.
    help_text: str = (
        "If you might act on these thoughts, call your local emergency number now. Otherwise, "
        "please talk to a doctor or a crisis line today: findahelpline.com lists free ones by "
        "country. If this is about someone else, make sure that a person contacts them today."
    )


def mount_console(app: FastAPI) -> None:
    """Add `/` and `/console/...`. They hold no data, so they need no key."""
    files = {
        path.relative_to(STATIC).as_posix(): (path.read_bytes(), _POLICY)
        for path in STATIC.rglob("*")
        if path.is_file()
    }
    files["help.txt"] = ConsoleSettings().help_text.encode(), _POLICY
    files["frame.html"] = _report_frame(files.pop("frame.js")[0])

    @app.get("/console/{name:path}", include_in_schema=False)
    async def console_file(name: str) -> Response:
        if name not in files:
            raise Problem(404, "not_found", "The console has no such file.")
        content, policy = files[name]
        headers = {
            "Content-Security-Policy": policy,
            "X-Content-Type-Options": "nosniff",
            "Referrer-Policy": "no-referrer",
            "Cache-Control": "no-cache",
        }
        media_type = _MEDIA_TYPES.get(Path(name).suffix, "text/plain")
        return Response(content, headers=headers, media_type=media_type)

    @app.get("/", include_in_schema=False)
    async def console() -> Response:
        return await console_file("index.html")


def _report_frame(script: bytes) -> tuple[bytes, str]:
    """The page that shows a report. Reports have inline styles, which the console's policy bars.

    The sandbox gives it an origin of its own, so it can reach neither the key nor the network.
    """
    digest = base64.b64encode(hashlib.sha256(script).digest()).decode()
    policy = (
        f"{_NOTHING}; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; img-src data:; "
        "frame-ancestors 'self'; sandbox allow-scripts"
    )
    return b"<!doctype html><title>Report</title><script>%b</script>" % script, policy
