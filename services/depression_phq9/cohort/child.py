"""What runs in the process that analyses one upload. See `runner`."""

import gc
import os
import traceback
import warnings
from multiprocessing.connection import Connection

from core.errors import Problem
from services.depression_phq9.cohort.options import CohortOptions


def analyse_upload(upload: Connection, options: CohortOptions, outcomes: Connection) -> None:
    # Here, as the service imports this module and must start without SciPy.
    from services.depression_phq9.cohort.output import analyse_file, render

    gc.disable()  # Rows form no cycles, and looking for some slows the reading.
    os.nice(5)
    warnings.simplefilter("ignore")  # One could quote a cell.
    try:
        with open(upload.fileno(), "rb", closefd=False) as file:
            outcomes.send(render(analyse_file(file, options), options))
    except Problem as problem:
        outcomes.send(problem)
    except Exception as error:
        # For the log: where it failed, without the message, which could quote a cell.
        where = "".join([*traceback.format_tb(error.__traceback__), str(type(error))])
        outcomes.send(ChildProcessError(where))
