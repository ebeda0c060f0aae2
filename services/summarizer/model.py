"""Loads a version of any of the summarizer's models."""

from pathlib import Path

from core.manifest import BrokenModel, Manifest
from services.summarizer.bart import Bart
from services.summarizer.forest import Forest


def load_forest(folder: Path, manifest: Manifest) -> Forest:
    _expect(manifest, "forest")
    forest = Forest(folder)
    if not manifest.name.endswith(f"-{forest.settings.language}"):
        raise BrokenModel(detail=f"{manifest.name} holds a forest for another language.")
    return forest


def load_bart(folder: Path, manifest: Manifest) -> Bart:
    _expect(manifest, "bart")
    return Bart.load(folder)


def _expect(manifest: Manifest, kind: str) -> None:
    if manifest.kind != kind:
        raise BrokenModel(detail=f"Version {manifest.version} of {manifest.name} is no {kind}.")
