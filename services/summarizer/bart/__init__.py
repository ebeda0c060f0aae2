"""BART and mBART decoding on onnxruntime."""

from services.summarizer.bart.engine import Bart

__all__ = ["Bart"]
