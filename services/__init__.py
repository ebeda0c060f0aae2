"""The four inference services. Each imports only `core`."""

import core  # noqa: F401  Turns telemetry off before a module here imports onnxruntime.
