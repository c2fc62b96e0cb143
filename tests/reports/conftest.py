import re
import shutil
import subprocess

import pytest


@pytest.fixture
def pdflatex():
    """Compile a file once, and return the log's complaints about the page."""
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")

    def compile_(path):
        command = ["pdflatex", "-interaction=batchmode", "-halt-on-error", "-draftmode", path.name]
        run = subprocess.run(command, cwd=path.parent, capture_output=True, timeout=120)
        log = path.with_suffix(".log").read_text(errors="replace")
        assert run.returncode == 0, log[-1500:]
        return re.findall(
            r"^(?:Overfull|Missing character|LaTeX Warning: Float too large).*", log, re.MULTILINE
        )

    return compile_
