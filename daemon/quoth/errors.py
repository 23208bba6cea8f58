"""The one error type that users see."""

import errno
import traceback


class QuothError(Exception):
    """A failure with a stable code and a one-sentence message. It never quotes dictated text."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


def explain(error: BaseException) -> QuothError:
    """Turn any exception into something safe to show: a foreign message could hold dictated text."""
    if isinstance(error, QuothError):
        return error
    if isinstance(error, BaseExceptionGroup):
        return explain(error.exceptions[0])
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return QuothError("system", f"Cannot write {error.filename or 'a file'} ({error.strerror}); free some space.")
    if isinstance(error, OSError) and error.strerror:
        return QuothError("system", f"{error.filename or 'The system said'}: {error.strerror}.")
    frames = traceback.extract_tb(error.__traceback__)
    place = f" in {frames[-1].name}, line {frames[-1].lineno}" if frames else ""
    return QuothError("internal", f"Unexpected {type(error).__name__}{place}; please report this bug.")
