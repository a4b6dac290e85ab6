"""Third-party libraries are imported on first use: they are slow to load, and a missing one must be named."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ._findings import CapoError


@contextmanager
def importing(distribution: str) -> Iterator[None]:
    try:
        yield
    except ImportError as cause:
        raise CapoError(
            "library_missing",
            f"Python library {distribution}",
            f"Ansible's Python cannot import it ({cause}).",
            f"Install it with: {sys.executable} -m pip install {distribution}",
        ) from None
