"""Checks that a loaded model still gives the answers recorded when it was exported."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol, TypeVar

from core.manifest import BrokenModel, Manifest


class Servable(Protocol):
    def probe(self, sample: Any, /) -> Any:
        """Run the model on one JSON input, and give JSON that any CPU reproduces."""


Model = TypeVar("Model", bound=Servable)
Loader = Callable[[Path, Manifest], Model]


def load_checked(load: Loader[Model], folder: Path, manifest: Manifest) -> Model:
    model = load(folder, manifest)
    for number, sample in enumerate(manifest.samples, start=1):
        if not agree(model.probe(sample.input), sample.output, manifest.sample_tolerance):
            raise BrokenModel(
                detail=f"Version {manifest.version} of {manifest.name} "
                f"gives another answer to its sample {number}."
            )
    return model


def agree(actual: Any, expected: Any, tolerance: float) -> bool:
    """Equal, but for numbers, which may differ by an absolute or relative tolerance."""
    if isinstance(actual, dict) and isinstance(expected, dict):
        return actual.keys() == expected.keys() and all(
            agree(actual[key], expected[key], tolerance) for key in actual
        )
    if isinstance(actual, list | tuple) and isinstance(expected, list | tuple):
        return len(actual) == len(expected) and all(
            agree(one, other, tolerance) for one, other in zip(actual, expected, strict=True)
        )
    if isinstance(actual, float) and isinstance(expected, int | float):
        return math.isclose(actual, expected, rel_tol=tolerance, abs_tol=tolerance)
    return bool(actual == expected)
