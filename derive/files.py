"""Reading and writing users' files, with errors that name the file."""

import os
from pathlib import Path

from ellipsym.derive.errors import InputError

#: The version of every results.json.
RESULTS_FORMAT = 1


def read_text(path: Path) -> str:
    """The file as UTF-8 text, less any byte-order mark."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def write_whole(path: Path, content: str | bytes) -> None:
    """Replace the file in one step, so that a failed run leaves the earlier one whole."""
    draft = path.parent / f".{path.name}.{os.getpid()}.part"
    require_writable(path.parent)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def require_writable(out: Path | str) -> None:
    """Refuse now what would otherwise fail only after the work."""
    nearest = next(path for path in (Path(out), *Path(out).absolute().parents) if os.path.lexists(path))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"Cannot write in {out}: {nearest} is not a folder that can be written to.")
