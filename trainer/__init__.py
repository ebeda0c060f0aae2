"""Searches, training jobs and the publishing of models."""

import core  # noqa: F401  Turns telemetry off before a recipe imports onnxruntime.
