"""Every `sh` and `python` block of the README and the task pages, run on `examples/`.

A `json` block shows part of the last block's reply. Placeholders go in `text` blocks.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.launch.calls import CHECKOUT, EXAMPLES
from tests.support import KEY
from tests.support.stack import running_stack

# Their commands install, deploy or measure.
NOT_TASKS = {"adding-a-service.md", "benchmarks.md", "deployment.md"}
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
# What a page's Python prints, block by block.
PRINTED = {
    "client.md": [
        r"11 moderate\n(signs|no_signs|uncertain)\n\d+\n",
        r"The island.*\np240 \d+\n",
        r"sex\nfemale +\d.*last\.total\n0 +v\d+ .*",
        "succeeded .*",
    ]
}


def blocks_of(page):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return [(kind, text) for kind, text in found if not re.match(r"(\w+=.* )?make ", text)]


TASK_PAGES = [
    page
    for page in PAGES
    if page.name not in NOT_TASKS and {"sh", "python"} & {kind for kind, _ in blocks_of(page)}
]


@pytest.fixture(scope="module")
def settings(prepared_store, tmp_path_factory):
    """Those of a second terminal, beside `quartet up`."""
    home = tmp_path_factory.mktemp("home")
    shutil.copytree(prepared_store, home / "store", copy_function=os.link)
    with running_stack(home) as stack:
        yield {
            "QUARTET_HOME": str(home),
            "QUARTET_URL": stack.url,
            "QUARTET_API_KEY": KEY,
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        }


def is_part(shown, actual):
    if isinstance(shown, dict):
        return all(name in actual and is_part(shown[name], actual[name]) for name in shown)
    if isinstance(shown, list):
        return len(shown) == len(actual) and all(map(is_part, shown, actual))
    return shown in ("...", actual)


@pytest.mark.hub
@pytest.mark.parametrize("page", TASK_PAGES, ids=lambda page: page.name)
def test_a_pages_commands_run_and_its_replies_are_real(page, settings, tmp_path):
    (tmp_path / "examples").symlink_to(EXAMPLES)
    # Without this, curl exits with 0 on a refusal.
    strict = 'curl() { command curl --fail "$@"; }\n'
    patterns, printed = iter(PRINTED.get(page.name, ())), ""
    for kind, text in blocks_of(page):
        if kind == "json":
            assert is_part(json.loads(text), json.loads(printed)), printed
        elif kind in ("sh", "python"):
            text = re.sub(r"(http://127.0.0.1|localhost):8000", settings["QUARTET_URL"], text)
            command = ["sh", "-ec", strict + text] if kind == "sh" else ["python", "-c", text]
            done = subprocess.run(
                command, cwd=tmp_path, env=os.environ | settings, capture_output=True, text=True
            )
            printed = done.stdout
            assert done.returncode == 0, text + printed + done.stderr
            if kind == "python":
                assert re.fullmatch(next(patterns, ".+"), printed, re.DOTALL), printed


@pytest.mark.parametrize(
    "page",
    [*PAGES, *sorted(CHECKOUT.glob("docs/results/*.md")), CHECKOUT / "CHANGELOG.md"],
    ids=lambda page: str(page.relative_to(CHECKOUT)),
)
def test_every_link_and_picture_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text("utf-8"), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]
            assert anchor in anchors, f"{path}#{anchor}"
