"""The process that analyses one upload, given as standard input. See `runner`."""

import gc
import os
import sys
import traceback

from core.errors import Problem
from services.depression_phq9.cohort.options import CohortOptions
from services.depression_phq9.cohort.output import analyse_file, render
from services.depression_phq9.cohort.runner import OPTIONS_VARIABLE, REFUSED

if __name__ == "__main__":
    gc.disable()  # Rows form no cycles, and looking for some slows the reading.
    if hasattr(os, "nice"):
        os.nice(5)
    try:
        options = CohortOptions.model_validate_json(os.environ[OPTIONS_VARIABLE])
        output, status = render(analyse_file(sys.stdin.buffer, options), options), 0
    except Problem as problem:
        output, status = problem.document().model_dump_json(), REFUSED
    except Exception as error:
        # For the log: where it failed, without the message, which could quote a cell.
        output, status = "".join([*traceback.format_tb(error.__traceback__), str(type(error))]), 1
    sys.stdout.buffer.write(output.encode())
    sys.exit(status)
