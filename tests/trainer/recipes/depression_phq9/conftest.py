import pytest

from core.manifest import Manifest
from trainer.recipes.base import Context


@pytest.fixture(scope="session")
def train(tmp_path_factory):
    """Fit and export as the trainer does. Gives the served model, `Fitted`, and both splits."""

    def run(recipe, file, params):
        scratch, weights, folder = (tmp_path_factory.mktemp(n) for n in ("scratch", "w", "model"))
        development, held_out = recipe.split(recipe.read([file]), 0)
        fitted = recipe.fit(development, params, weights, Context(0, scratch))
        manifest = Manifest(name=recipe.model_name, kind=fitted.kind, config=fitted.config)
        recipe.export(weights, manifest, folder)
        return recipe.load(folder, manifest), fitted, development, held_out

    return run
