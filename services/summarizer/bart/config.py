"""The files of an exported checkpoint, and what the engine must know about them."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

CONFIG_FILE = "bart.json"
ENCODER_FILE = "encoder.onnx"
DECODER_FILE = "decoder.onnx"
# Both are built into the graphs of format 2.
SLOTS = 12  # How many summaries one pass can serve.
COMMON_TOKENS = 8192  # Vocabularies are in order of frequency. Rarer tokens must be in the source.


class Frame(BaseModel):
    """The special tokens around a source and a summary."""

    before_source: list[int]
    after_source: list[int]
    before_summary: list[int]
    end: int

    def around(self, source: list[int]) -> list[int]:
        return [*self.before_source, *source, *self.after_source]


class Generation(BaseModel):
    """Lengths count the summary's own tokens, without its frame."""

    min_tokens: int
    max_tokens: int
    no_repeat_ngram_size: int = 0
    length_penalty: float = 1.0
    early_stopping: bool | Literal["never"] = False


class BartConfig(BaseModel):
    format_version: Literal[1, 2] = 2
    decoder_layers: int
    decoder_heads: int
    head_size: int
    vocabulary_size: int = 0  # Not in format 1.
    positions: int
    frame: Frame
    generation: Generation

    @property
    def max_source_tokens(self) -> int:
        return self.positions - len(self.frame.around([]))

    @property
    def max_summary_tokens(self) -> int:
        return self.positions - len(self.frame.before_summary)

    @classmethod
    def read(cls, folder: Path) -> "BartConfig":
        return cls.model_validate_json((folder / CONFIG_FILE).read_bytes())

    def write(self, folder: Path) -> None:
        (folder / CONFIG_FILE).write_bytes(self.model_dump_json(indent=2).encode())
