"""A cap on the processor time of a symbolic step."""

import ctypes
import threading
import time
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")
POLL_SECONDS = 0.05


def within(seconds: float, step: Callable[[], Result]) -> Result | None:
    """`step()`, or None if it needs more than `seconds` of processor time. Calls may nest.

    Processor time keeps answers the same on a busy machine. A watching thread does the interrupting,
    as signals reach only the main thread and do not exist on Windows.
    """

    class OutOfTime(BaseException):
        """Not an Exception, so that SymPy's own handlers let it through."""

    worker = ctypes.c_ulong(threading.get_ident())
    deadline = time.process_time() + seconds
    finished = threading.Event()
    turn = threading.Lock()

    def watch() -> None:
        """Interrupt again and again, since a bare `except` in a library can swallow one."""
        while not finished.wait(POLL_SECONDS):
            with turn:
                if time.process_time() > deadline and not finished.is_set():
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(worker, ctypes.py_object(OutOfTime))

    try:
        try:
            threading.Thread(target=watch, daemon=True).start()
            return step()
        finally:
            with turn:
                finished.set()
    except OutOfTime:
        return None
    finally:
        finished.set()
