"""Writing a report to the files that the operator named."""

from __future__ import annotations

import json
import os
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from .._model.data import Json
from .._model.findings import CapoError, quoted
from . import junit, markdown, page

_FORMATS: dict[str, Callable[[Json], str]] = {
    ".json": lambda report: json.dumps(report, indent=1) + "\n",
    ".md": markdown.render,
    ".xml": junit.render,
    ".html": page.render,
}


def usable_paths(names: Sequence[Any], subject: str) -> list[Path]:
    """Each is tried at once, so that a run does not find out at its end. Missing folders are made."""
    for name in names:
        if not isinstance(name, str) or not name.isprintable() or Path(name).suffix.lower() not in _FORMATS:
            message = f"{quoted(name, 200)} is not a path whose extension names a format."
            raise CapoError("invalid_option", subject, message, "End it in .json, .md, .xml (JUnit) or .html.")
    # Unlike Path.expanduser, this leaves the ~ of an unknown user as it is.
    paths = list(dict.fromkeys(Path(os.path.expanduser(name)).absolute() for name in names))  # noqa: PTH111
    for path in paths:
        with _draft_of(path) as (draft, _target):
            draft.touch(exist_ok=False)
    return paths


def write(report: Json, paths: Sequence[Path]) -> None:
    """A reader sees the old file or the new one, never a part."""
    for path in paths:
        text = _FORMATS[path.suffix.lower()](report)
        with _draft_of(path) as (draft, target):
            with draft.open("x", encoding="utf-8") as stream:
                if target.exists():
                    draft.chmod(target.stat().st_mode & 0o777)
                stream.write(text)
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)


@contextmanager
def _draft_of(path: Path) -> Iterator[tuple[Path, Path]]:
    """A free name beside the file that the path leads to, and that file."""
    target = Path(os.path.realpath(path))
    draft = target.parent / f".capo-report-{uuid.uuid4().hex}"
    try:
        if target.exists() and not target.is_file():
            raise _unwritable(path, "it exists, and is not a regular file")
        target.parent.mkdir(parents=True, exist_ok=True)
        yield draft, target
    except FileExistsError:
        raise _unwritable(path, f"{target.parent} is not a folder") from None
    except OSError as cause:
        raise _unwritable(path, (cause.strerror or type(cause).__name__).lower()) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def _unwritable(path: Path, cause: str) -> CapoError:
    remedy = "Give report_files a path in a folder that this user may write to, on the Ansible controller."
    return CapoError("report_unwritable", f"file {path}", f"It cannot be written: {cause}.", remedy)
