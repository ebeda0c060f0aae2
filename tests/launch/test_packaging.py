"""An installed copy, run from a folder outside the checkout. `test_extras` installs the wheel."""

import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.launch.calls import CHECKOUT, assert_all_four_answer
from tests.support.stack import running_stack

pytestmark = pytest.mark.hub


def test_a_copy_installed_from_git_prepares_and_serves(tmp_path):
    if not (CHECKOUT / ".git").exists():
        pytest.skip("needs a git checkout")
    venv = tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    # It borrows this environment's libraries, to spare a second torch. The editable install of
    # the checkout stays out: a borrowed folder's own .pth files are not read.
    [packages] = venv.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    # Older versions of pip refuse a URL without a host.
    source = f"quartet[all] @ git+{CHECKOUT.as_uri().replace('://', '://localhost', 1)}"
    pip = [sys.executable, "-m", "pip", "--quiet", "--python", venv / "bin" / "python"]
    subprocess.run([*pip, "install", "--no-compile", source], check=True)

    work = tmp_path / "work"
    for name in ("core", "services", "gateway", "trainer"):
        (work / name).mkdir(parents=True)
        (work / name / "__init__.py").write_text("raise SystemExit('the user\\'s own package')")
    where = [venv / "bin" / "python", "-P", "-c", "import core; print(core.__file__)"]
    assert Path(subprocess.check_output(where, cwd=work, text=True)).is_relative_to(venv)

    with running_stack(tmp_path / "home", quartet=[venv / "bin" / "quartet"], cwd=work) as stack:
        assert_all_four_answer(stack.client)
        assert "<title>Quartet" in stack.client.get("/").text
