"""The variable report_files, or the option that stands in for it."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from .._model.findings import CapoError
from .._parsing.syntax import DeclarationError, items_of
from .._reporting import files


def report_paths(value: Any, subject: str) -> list[Path]:
    try:
        names = items_of(value, lambda text: [part.strip() for part in re.split(r"[,\n]", text)])
    except DeclarationError as problem:
        raise CapoError("invalid_option", subject, problem.message, "Give a list of paths.") from None
    return files.usable_paths(names, subject)
