"""onnxruntime sessions that share a machine well."""

from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

import onnxruntime

from core.cpu import usable_cores

Session: TypeAlias = onnxruntime.InferenceSession


def open_session(
    model: Path | bytes,
    *,
    threads: int | None = None,
    arena: bool = True,
    config: Mapping[str, str] | None = None,
) -> Session:
    """Give a small model `threads=1`. The `arena` is faster but keeps its peak memory."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or usable_cores()
    options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = arena
    options.enable_mem_pattern = False  # It keeps a plan for each input shape, for ever.
    options.log_severity_level = 4  # Its error lines can quote input values.
    # Spinning threads would take the cores from the other services.
    for key, value in {"session.intra_op.allow_spinning": "0", **(config or {})}.items():
        options.add_session_config_entry(key, value)
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
