import pytest

from core.manifest import Manifest, Sample
from tests.support.stack import publish
from tests.support.toy_recipe import write_line
from tests.support.training import TOY


@pytest.fixture
def add_line(store, tmp_path_factory, monkeypatch):
    """Publishes a version of toy/line with this slope, and returns its name."""
    for name in ("QUARTET_RECIPE_MODULES", "PYTHONPATH"):
        monkeypatch.setenv(name, TOY[name])

    def add(slope, promote=True, day=1, **fields):
        write_line(folder := tmp_path_factory.mktemp("line"), slope)
        manifest = Manifest(
            name="toy/line",
            kind="line",
            recipe="toy/line",
            created_at=f"2027-01-{day:02}T00:00:00Z",
            samples=[Sample(input=1, output=[slope])],
        )
        return publish(store, folder, manifest.model_copy(update=fields), promote)

    return add
