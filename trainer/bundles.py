"""From trained weights to a sealed folder that a service can load."""

from pathlib import Path
from typing import Any

from core.manifest import Manifest, Sample
from trainer.recipes.base import Model, Recipe


def build_bundle(
    recipe: Recipe[Any, Any, Model], weights: Path, manifest: Manifest, folder: Path
) -> Model:
    """Export into `folder` and record the samples' outputs in `manifest`. Seal it afterwards."""
    folder.mkdir(parents=True, exist_ok=True)
    recipe.export(weights, manifest, folder)
    served = recipe.load(folder, manifest)
    manifest.samples = [
        Sample(input=sample.input, output=served.probe(sample.input)) for sample in manifest.samples
    ]
    return served
