"""Runs a symbolic job in a second interpreter, since SymPy and mpmath cannot share one between threads."""

import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

Result = TypeVar("Result")
#: multiprocessing would import the user's script again, and so run it again.
PROGRAM = "import pickle, sys; pickle.dump(pickle.load(sys.stdin.buffer)(), sys.stdout.buffer)"


@contextmanager
def aside(job: Callable[[], Result]) -> Iterator[Callable[[], Result]]:
    """Start the job, and yield a function that waits for its result. If it fails there, it runs here."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-P", "-c", PROGRAM], **pipes) as child:  # type: ignore[call-overload]

        def result() -> Result:
            output, _ = child.communicate()
            return job() if child.returncode else pickle.loads(output)

        try:
            child.stdin.write(pickle.dumps(job))
            child.stdin.flush()
            yield result
        finally:
            child.kill()
