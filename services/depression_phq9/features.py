"""A model's inputs, built the same way for training and for serving."""

import base64
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from core.errors import Problem
from services.depression_phq9.demographics import LEVELS
from services.depression_phq9.instrument import UNANSWERED, Answers

if TYPE_CHECKING:
    from tokenizers import Tokenizer

IMAGE_SIDE = 96
MAX_IMAGE_PIXELS = 25_000_000
MAX_TOKENS = 256


@dataclass(frozen=True)
class Forms:
    """One row a person. An absent text is empty, and an absent image is black."""

    answers: NDArray[np.int64]
    demographics: NDArray[np.float32]
    texts: NDArray[np.object_] | None = None
    images: NDArray[np.uint8] | None = None

    @classmethod
    def from_answers(cls, answers: NDArray[np.int64]) -> Self:
        return cls(answers, np.zeros((len(answers), len(LEVELS)), np.float32))

    def __len__(self) -> int:
        return len(self.answers)

    def __getitem__(self, rows: slice | NDArray[Any]) -> Self:
        texts = None if self.texts is None else self.texts[rows]
        images = None if self.images is None else self.images[rows]
        return type(self)(self.answers[rows], self.demographics[rows], texts, images)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        has_texts = any(part.texts is not None for part in parts)
        has_images = any(part.images is not None for part in parts)
        return cls(
            np.concatenate([part.answers for part in parts]),
            np.concatenate([part.demographics for part in parts]),
            np.concatenate([part.every_text for part in parts]) if has_texts else None,
            np.concatenate([part.every_image for part in parts]) if has_images else None,
        )

    @property
    def every_text(self) -> NDArray[np.object_]:
        return np.full(len(self), "", object) if self.texts is None else self.texts

    @property
    def every_image(self) -> NDArray[np.uint8]:
        return blank_images(len(self)) if self.images is None else self.images


def answer_codes(forms: Sequence[Answers]) -> NDArray[np.int64]:
    return np.array([[UNANSWERED if a is None else a for a in form] for form in forms], np.int64)


def demographic_codes(levels: Iterable[str | None]) -> NDArray[np.float32]:
    given = set(levels)
    return np.array([level in given for level in LEVELS], np.float32)


def token_ids(tokenizer: "Tokenizer", texts: Iterable[str]) -> NDArray[np.int64]:
    """Rows padded with -1, each cut to `MAX_TOKENS` by the tokenizer."""
    rows = [tokenizer.encode(text).ids for text in texts]
    ids = np.full((len(rows), max(map(len, rows))), -1, np.int64)
    for padded, row in zip(ids, rows, strict=True):
        padded[: len(row)] = row
    return ids


def blank_images(count: int) -> NDArray[np.uint8]:
    return np.zeros((count, IMAGE_SIDE, IMAGE_SIDE, 3), np.uint8)


def decode_image(encoded: str) -> NDArray[np.uint8]:
    """Pixels from base64, or from a data URL."""
    from PIL import Image, ImageOps

    try:
        data = base64.b64decode(encoded.rpartition(",")[2])
        with Image.open(io.BytesIO(data), formats=("PNG", "JPEG")) as image:
            if image.width * image.height > MAX_IMAGE_PIXELS:
                raise Image.DecompressionBombError
            upright = ImageOps.exif_transpose(image).convert("RGB")
            return np.asarray(upright.resize((IMAGE_SIDE, IMAGE_SIDE)))
    except Image.DecompressionBombError:
        detail = f"The image has more than {MAX_IMAGE_PIXELS:,} pixels."
    except (ValueError, OSError, SyntaxError):
        detail = "The image is not a PNG or JPEG file in base64."
    raise Problem(422, "invalid_image", detail, "/image")
