"""A full disk, as a message."""

import errno
import os

from core.errors import Problem

# Libraries in other languages keep only the text of the system's error.
_SIGNS = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT))


class DiskFull(Problem):
    @classmethod
    def writing(cls, what: str) -> "DiskFull":
        detail = (
            f"The disk is full, so {what} could not be written. Free some space and try again; "
            "`quartet models prune` deletes old versions."
        )
        return cls(507, "disk_full", detail)


def disk_full(error: BaseException | None, what: str) -> DiskFull | None:
    """The problem to report, if a full disk caused this error while `what` was being written."""
    while error is not None:
        if isinstance(error, DiskFull):
            return error
        if any(sign in str(error) for sign in _SIGNS):
            return DiskFull.writing(what)
        error = error.__cause__
    return None
