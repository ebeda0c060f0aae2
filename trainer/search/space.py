"""Search spaces. Optimisers move in the box [-1, 1]; a dimension maps one axis of it to a value."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

Value = bool | int | float | str | None
Params = dict[str, Value]

# Floats are rounded, so that a swarm which has converged stops proposing "new" configurations.
SIGNIFICANT_DIGITS = 6


class Dimension(Protocol):
    def decode(self, coordinate: float) -> Value:
        """The value at a coordinate in [-1, 1]."""

    def encode(self, value: Value) -> float:
        """A coordinate that decodes to `value`, or to the nearest value in range."""

    def values(self) -> Sequence[Value] | None:
        """Every value, or None if there are too many to list."""


Space = Mapping[str, Dimension]


@dataclass(frozen=True)
class Float:
    low: float
    high: float
    log: bool = False

    def __post_init__(self) -> None:
        _check_range(self.low, self.high, self.log)

    def decode(self, coordinate: float) -> float:
        value = _interpolate(coordinate, self.low, self.high, self.log)
        return float(min(max(float(f"{value:.{SIGNIFICANT_DIGITS}g}"), self.low), self.high))

    def encode(self, value: Value) -> float:
        return _locate(value, self.low, self.high, self.log)

    def values(self) -> Sequence[float] | None:
        return [float(self.low)] if self.low == self.high else None


@dataclass(frozen=True)
class Integer:
    """Both ends are included, and get as wide a share of the axis as their neighbours."""

    low: int
    high: int
    log: bool = False

    def __post_init__(self) -> None:
        _check_range(self.low, self.high, self.log)

    def decode(self, coordinate: float) -> int:
        value = _interpolate(coordinate, self.low - 0.5, self.high + 0.5, self.log)
        return min(max(round(value), self.low), self.high)

    def encode(self, value: Value) -> float:
        return _locate(value, self.low - 0.5, self.high + 0.5, self.log)

    def values(self) -> Sequence[int]:
        return range(self.low, self.high + 1)


@dataclass(frozen=True)
class Categorical:
    choices: Sequence[Value]

    def __post_init__(self) -> None:
        if not self.choices:
            raise ValueError("a categorical dimension needs at least one choice")

    def decode(self, coordinate: float) -> Value:
        return self.choices[Integer(0, len(self.choices) - 1).decode(coordinate)]

    def encode(self, value: Value) -> float:
        return Integer(0, len(self.choices) - 1).encode(self.choices.index(value))

    def values(self) -> Sequence[Value]:
        return self.choices


@dataclass(frozen=True)
class Boolean:
    """True where the coordinate is positive, as binary snake keeps a feature."""

    def decode(self, coordinate: float) -> bool:
        return bool(coordinate > 0)

    def encode(self, value: Value) -> float:
        return 0.5 if value else -0.5

    def values(self) -> Sequence[bool]:
        return (False, True)


def decode(space: Space, point: Iterable[float]) -> Params:
    return {
        name: dimension.decode(float(coordinate))
        for (name, dimension), coordinate in zip(space.items(), point, strict=True)
    }


def _check_range(low: float, high: float, log: bool) -> None:
    if not (math.isfinite(low) and math.isfinite(high) and low <= high):
        raise ValueError(f"low and high must be finite and in order, not {low} and {high}")
    if log and low <= 0:
        raise ValueError(f"a log dimension needs low > 0, not {low}")


def _interpolate(coordinate: float, low: float, high: float, log: bool) -> float:
    if log:
        return math.exp(_interpolate(coordinate, math.log(low), math.log(high), log=False))
    return low + (coordinate + 1) / 2 * (high - low)


def _locate(value: Value, low: float, high: float, log: bool) -> float:
    if not isinstance(value, int | float):
        raise ValueError(f"{value!r} is not a number")
    if low == high:
        return 0.0
    value = min(max(value, low), high)
    if log:
        value, low, high = math.log(value), math.log(low), math.log(high)
    return 2 * (value - low) / (high - low) - 1
