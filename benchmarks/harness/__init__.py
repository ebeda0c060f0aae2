"""What the benchmarks share: the running stack, peers in their own environment, wrk and tables."""

from benchmarks.harness.load import Call, Load, apply_load
from benchmarks.harness.options import DEFAULT_DATA, data_option
from benchmarks.harness.peers import peer_command, run_peer
from benchmarks.harness.processes import free_port, running, wait_until_answering
from benchmarks.harness.stack import Stack, running_stack
from benchmarks.harness.table import print_table

__all__ = [
    "DEFAULT_DATA",
    "Call",
    "Load",
    "Stack",
    "apply_load",
    "data_option",
    "free_port",
    "peer_command",
    "print_table",
    "run_peer",
    "running",
    "running_stack",
    "wait_until_answering",
]
