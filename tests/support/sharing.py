"""A pytest plugin for the processes that run the suite side by side."""

import os
import shutil
import tempfile
from pathlib import Path

from xdist.scheduler import LoadScopeScheduling

# The tests of one of these packages share servers, so one process runs them all.
WHOLE_PACKAGES = ("tests/faults/", "tests/journeys/", "tests/gateway/", "tests/trainer/api/")
# Long ones go first, or the run would end with one process working alone.
FIRST = ("tests/faults/", "tests/journeys/", "tests/trainer/", "tests/launch/", "tests/infra/")


def exports_folder():
    """Where the run keeps exported starters. Set TEST_EXPORTS to keep them between runs."""
    return Path(os.environ["TEST_EXPORTS"])


def pytest_configure(config):
    if "TEST_EXPORTS" not in os.environ:
        folder = os.environ["TEST_EXPORTS"] = tempfile.mkdtemp(prefix="quartet-exports-")
        config.add_cleanup(lambda: shutil.rmtree(folder))


class _ByFileOrPackage(LoadScopeScheduling):
    def _split_scope(self, nodeid):
        packages = (package for package in WHOLE_PACKAGES if nodeid.startswith(package))
        return next(packages, nodeid.partition("::")[0])


def pytest_xdist_make_scheduler(config, log):
    return _ByFileOrPackage(config, log)


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: [not item.nodeid.startswith(package) for package in FIRST])
