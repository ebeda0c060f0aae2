"""Pretrained backbones: from the Hugging Face hub by name, or from the operator's folder."""

from pathlib import Path

from core.manifest import Backbone
from core.refusal import Refusal
from core.settings import Settings

# Configuration, vocabulary and weights, but not the same weights in other formats.
_FILES = ["*.json", "*.txt", "*.model", "model*.safetensors"]


class BackboneSettings(Settings):
    backbone_dir: Path | None = None


class BackboneUnavailable(Refusal):
    pass


def fetch_backbone(name: str, revision: str | None = None) -> tuple[Path, Backbone]:
    """A folder with the backbone's files, and what a manifest should record of it.

    `name` is an absolute path, a folder under `QUARTET_BACKBONE_DIR`, or a name on the hub.
    """
    root = BackboneSettings().backbone_dir
    folder = root / name if root else Path(name)
    if (root or folder.is_absolute()) and folder.is_dir():
        return folder, Backbone(name=name)

    from httpx2 import HTTPError
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HFValidationError

    try:
        folder = Path(snapshot_download(name, revision=revision, allow_patterns=_FILES))
        if not any(folder.glob("*.safetensors")):  # Older checkpoints, such as IndoBART's.
            snapshot_download(name, revision=folder.name, allow_patterns="pytorch_model*.bin")
    except (OSError, HTTPError, HFValidationError) as error:
        raise BackboneUnavailable(
            f"{name} could not be downloaded: the Hugging Face hub is unreachable, or has no such "
            f"model, or the disk is full ({type(error).__name__}). Run `quartet prepare` to try "
            f"again, or put its files in $QUARTET_BACKBONE_DIR/{name}."
        ) from error
    return folder, Backbone(name=name, revision=folder.name)
