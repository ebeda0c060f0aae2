"""Which service a path belongs to, the scope it needs and how long it may take."""

import functools
import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple

from core.catalog import DEPLOYABLES, TRAINER
from core.errors import Problem
from gateway.forwarding.upstream import Upstream
from gateway.schemas import TRAINING

# The seconds for which a service may be silent. The first pattern that matches applies.
TIMEOUTS = {
    "/v1/phq9/score": 15,
    "/v1/phq9/fhir": 15,
    "/v1/phq9/next": 30,
    "/v1/phq9/estimate": 60,
    "/v1/battery/predict": 60,
    "/v1/depression-text/classify": 300,
    "/v1/*/batch": 3600,  # A table is sent only once its last row is answered.
    "*": 900,
}

# No segment is empty, starts with a dot or needs escaping, so a path has one reading only.
_PLAIN_PATH = re.compile(r"(/[A-Za-z0-9_~-][A-Za-z0-9._~-]*)+")
_LONGEST_PATH = 300
_OWNERS = {prefix: one.name for one in DEPLOYABLES.values() for prefix in one.prefixes}


class Target(NamedTuple):
    upstream: Upstream
    scope: str
    prefix: str
    silence: float


class Router:
    def __init__(self, upstreams: Mapping[str, Upstream], timeouts: Mapping[str, float]) -> None:
        self._upstreams = upstreams
        self._timeouts = [*timeouts.items(), *TIMEOUTS.items()]
        self._target = functools.lru_cache(maxsize=256)(self._find_target)

    def find(self, path: str) -> Target | None:
        """None for a path that the gateway answers itself."""
        prefix = "/".join(path.split("/", 3)[:3])
        return self._target(prefix, path) if prefix in _OWNERS else None

    def _find_target(self, prefix: str, path: str) -> Target:
        name = _OWNERS[prefix]
        if len(path) > _LONGEST_PATH or not _PLAIN_PATH.fullmatch(path):
            raise Problem(404, "not_found", "No route has this path.")
        if name not in self._upstreams:
            raise not_enabled(name)
        silence = next(seconds for pattern, seconds in self._timeouts if fnmatchcase(path, pattern))
        return Target(
            self._upstreams[name], TRAINING if name == TRAINER.name else name, prefix, silence
        )


def not_enabled(name: str) -> Problem:
    return Problem(404, "service_not_enabled", f"The {name} service is not enabled here.")
