"""The peers' environment: `peers.txt` installed in front of this one, which it can still see."""

import functools
import json
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from typing import Any

from benchmarks.harness.options import CHECKOUT

FOLDER = CHECKOUT / ".venv-peers"
PINS = CHECKOUT / "benchmarks" / "peers.txt"


def peer_command(module: str, *arguments: object) -> list[str]:
    return [str(_python()), "-m", module, *map(str, arguments)]


def run_peer(module: str, *arguments: object, given: Any = None) -> Any:
    """Run a module there with `given` as JSON input. Its last line of output is the JSON result."""
    output = subprocess.check_output(
        peer_command(module, *arguments), input=json.dumps(given).encode()
    )
    return json.loads(output.splitlines()[-1])


@functools.cache
def _python() -> Path:
    python = FOLDER / "bin" / "python"
    installed = FOLDER / PINS.name
    if installed.exists() and installed.read_text() == PINS.read_text():
        return python
    venv.create(FOLDER, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(FOLDER)}))
    (packages / "quartet-main.pth").write_text(f"{sysconfig.get_path('purelib')}\n{CHECKOUT}\n")
    # Unlike uv, pip counts what it can see as installed, so torch is not downloaded again.
    pip = [str(python), "-m", "pip", "install", "--quiet", "--requirement", str(PINS)]
    subprocess.run(pip, stdout=sys.stderr, check=True)
    # BentoML pins an older release of this namespace package, which must not mix with ours.
    if (packages / "opentelemetry" / "trace").is_dir():
        (packages / "opentelemetry" / "__init__.py").touch()
    installed.write_text(PINS.read_text())
    return python
