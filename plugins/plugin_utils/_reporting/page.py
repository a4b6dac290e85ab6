"""The report as one HTML page, which loads nothing and runs no script."""

from __future__ import annotations

from collections import Counter
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from .._model.data import Json
from . import wording
from .document import LISTS, findings_by_host
from .grid import grid_of, mark_of

_TEMPLATES = Path(__file__).parent / "templates"


def render(report: Json) -> str:
    return _template().render(
        report=report,
        tone=_tone(report),
        findings_by_host=findings_by_host(report),
        findings_by_kind=_findings_by_kind(report),
    )


@cache
def _template() -> Template:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["status_name"] = wording.status_name
    helpers = {"wording": wording, "grid_of": grid_of, "mark_of": mark_of, "Counter": Counter, "LISTS": LISTS}
    return environment.get_template("report.html.j2", globals=helpers)


def _tone(report: Json) -> str:
    """The class that colours the verdict. A run that passed is green only if it leaves nothing in doubt."""
    totals = report["summary"]
    if totals["errors"] or not report["passed"]:
        return "failed"
    in_doubt = totals["warnings"] or (report["check_mode"] and totals["changes"]) or wording.checked_nothing(report)
    return "warning" if in_doubt else "passed"


def _findings_by_kind(report: Json) -> dict[tuple[str, str], list[tuple[Json, list[str]]]]:
    """For each severity and code, its findings with the objects that they are about."""
    kinds: dict[tuple[str, str], list[tuple[Json, list[str]]]] = {}
    for finding, objects in wording.alike_findings(report):
        kinds.setdefault((finding["severity"], finding["code"]), []).append((finding, objects))
    return kinds
