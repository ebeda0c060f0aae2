import pytest

from core.manifest import Manifest, Sample
from tests.support.stack import publish
from tests.support.toy_recipe import write_line


@pytest.fixture
def add_line(store, tmp_path_factory):
    """Publishes a version of toy/line with this slope, and returns its name."""

    def add(slope, promote=True, day=1):
        write_line(folder := tmp_path_factory.mktemp("line"), slope)
        manifest = Manifest(
            name="toy/line",
            kind="line",
            created_at=f"2027-01-{day:02}T00:00:00Z",
            samples=[Sample(input=1, output=[slope])],
        )
        return publish(store, folder, manifest, promote)

    return add
