"""The source as a build sees it."""

import re
import shutil

from benchmarks.harness.options import CHECKOUT


def copy_source(folder, *more):
    """What .dockerignore admits, so none of the developer's own .env or build folders."""
    admitted = re.findall(r"^!(.+)$", (CHECKOUT / ".dockerignore").read_text(), re.MULTILINE)
    for name in (*admitted, *more):
        if (CHECKOUT / name).is_dir():
            shutil.copytree(
                CHECKOUT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__")
            )
        else:
            shutil.copy(CHECKOUT / name, folder)
    return folder
