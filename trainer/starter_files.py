"""Starters: the small weights that ship with Quartet, one folder for each named model.

starters/SERVICE/MODEL/starter.json     the manifest, before export
starters/SERVICE/MODEL/weights/         what the recipe's `fit` wrote; absent if nothing
starters/SERVICE/MODEL/MODEL_CARD.md
"""

import hashlib
import shutil
from dataclasses import dataclass
from pathlib import Path

from core.manifest import Manifest, checksums

STARTERS = Path(__file__).with_name("starters")
STARTER_FILE = "starter.json"
MODEL_CARD_FILE = "MODEL_CARD.md"


@dataclass(frozen=True)
class Starter:
    folder: Path

    @property
    def weights(self) -> Path:
        return self.folder / "weights"

    def manifest(self) -> Manifest:
        """The manifest to export with. Its `starter` changes whenever the starter does."""
        text = (self.folder / STARTER_FILE).read_bytes()
        digest = hashlib.sha256(text + repr(checksums(self.weights)).encode()).hexdigest()
        return Manifest.parse(text).model_copy(update={"starter": digest})

    def write(self, weights: Path, manifest: Manifest, model_card: str) -> None:
        shutil.rmtree(self.weights, ignore_errors=True)
        shutil.copytree(weights, self.weights)
        unsealed = manifest.model_copy(update={"version": "unsealed", "files": {}})
        (self.folder / STARTER_FILE).write_bytes(unsealed.dump())
        (self.folder / MODEL_CARD_FILE).write_text(model_card, encoding="utf-8")


def find_starters(service: str, root: Path = STARTERS) -> list[Starter]:
    return [Starter(path.parent) for path in sorted(root.glob(f"{service}/*/{STARTER_FILE}"))]
