"""Text to tokens and back, the same way in training and serving."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

from sentencepiece import SentencePieceProcessor
from tokenizers import Tokenizer

TOKENIZER_FILE = "tokenizer.json"
SENTENCEPIECE_FILE = "sentencepiece.bpe.model"


class Vocabulary(ABC):
    lowercase = False

    def encode(self, text: str) -> list[int]:
        # The checkpoints learnt from running text; a line break would be a token they never saw.
        return self._encode(" ".join(text.split()))

    @abstractmethod
    def _encode(self, text: str) -> list[int]: ...

    @abstractmethod
    def decode(self, tokens: Sequence[int]) -> str:
        """The text, without special tokens."""

    @abstractmethod
    def save(self, folder: Path) -> None: ...


class HubVocabulary(Vocabulary):
    def __init__(self, tokenizer: Tokenizer) -> None:
        tokenizer.no_truncation()
        tokenizer.no_padding()
        tokenizer.encode_special_tokens = True  # A "</s>" in the caller's text stays text.
        self._tokenizer = tokenizer

    def _encode(self, text: str) -> list[int]:
        # Unlike `encode`, the batch call releases the GIL.
        return list(self._tokenizer.encode_batch_fast([text], add_special_tokens=False)[0].ids)

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self._tokenizer.decode(list(tokens)))

    def save(self, folder: Path) -> None:
        self._tokenizer.save(str(folder / TOKENIZER_FILE), pretty=False)


class IndoBartVocabulary(Vocabulary):
    """Raw SentencePiece ids over lower-cased text. Language tokens follow the last piece."""

    lowercase = True

    def __init__(self, path: Path) -> None:
        self.pieces = SentencePieceProcessor(model_proto=path.read_bytes())

    def _encode(self, text: str) -> list[int]:
        return list(self.pieces.encode(text.lower()))

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self.pieces.decode([token for token in tokens if token < len(self.pieces)]))

    def save(self, folder: Path) -> None:
        (folder / SENTENCEPIECE_FILE).write_bytes(self.pieces.serialized_model_proto())


def load_vocabulary(folder: Path) -> Vocabulary:
    if (folder / SENTENCEPIECE_FILE).exists():
        return IndoBartVocabulary(folder / SENTENCEPIECE_FILE)
    return HubVocabulary(Tokenizer.from_file(str(folder / TOKENIZER_FILE)))
