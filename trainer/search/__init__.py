"""Seeded search, one optimiser a file."""

from trainer.search.base import FAILED_LOSS
from trainer.search.space import Boolean, Categorical, Float, Integer, Params, Space, Value
from trainer.search.study import OPTIMIZERS, Result, Study, minimize, select_features

__all__ = [
    "FAILED_LOSS",
    "OPTIMIZERS",
    "Boolean",
    "Categorical",
    "Float",
    "Integer",
    "Params",
    "Result",
    "Space",
    "Study",
    "Value",
    "minimize",
    "select_features",
]
