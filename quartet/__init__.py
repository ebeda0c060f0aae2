"""Quartet's command and Python client: `from quartet import Client`."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from quartet.client import ApiError, Client, QuartetError, Unreachable

__all__ = ["ApiError", "Client", "QuartetError", "Unreachable"]


def __getattr__(name: str) -> Any:
    # On first use, as every command and service process imports this package.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import quartet.client

    return getattr(quartet.client, name)
