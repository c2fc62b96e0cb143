"""Run the manual's code: each page's blocks in order, in an empty folder, with the installed ellipsym.

    python docs/check.py [PAGE ...]

A `python` block runs in the page's own namespace. In a `console` block, each line that starts with
`$ ellipsym` runs in a shell, and may exit with 1 only if it verifies claims. A block with a title is saved.
"""

import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, redirect_stdout
from io import StringIO
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!https?:)([^)#\s]+\.\w+)[^)]*\)")


def run_commands(block):
    for line in re.findall(r"^\$ (?:uv run )?(ellipsym .*)", block.replace("\\\n", " "), re.MULTILINE):
        run = subprocess.run(line, shell=True, capture_output=True, text=True)
        if "Traceback" in run.stderr or run.returncode not in (0, int(" verify " in line)):
            raise RuntimeError(f"`{line}` exited with {run.returncode}: {run.stderr}")


def check(page):
    """The page's first fault, or None."""
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__docs__"}
    if broken := [link for link in LINK.findall(text) if not (page.parent / link).exists()]:
        return f"broken links: {broken}"
    with tempfile.TemporaryDirectory() as folder, chdir(folder), redirect_stdout(StringIO()):
        try:
            for language, title, block in BLOCK.findall(text):
                if title:
                    Path(title).write_text(block, encoding="utf-8")
                elif language == "python":
                    exec(block, namespace)
                elif language == "console":
                    run_commands(block)
        except Exception as error:
            return repr(error)
    return None


if __name__ == "__main__":
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    pages = [Path(name).resolve() for name in sys.argv[1:]] or [
        ROOT / "README.md",
        *sorted(ROOT.glob("docs/**/*.md")),
    ]
    with ProcessPoolExecutor(2) as pool:
        faults = list(pool.map(check, pages))
    for page, fault in zip(pages, faults, strict=True):
        print(f"{page.relative_to(ROOT)}: {fault or 'runs'}")
    sys.exit(any(faults))
