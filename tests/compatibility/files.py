"""Reading and writing the files in `released/`."""

from __future__ import annotations

from pathlib import Path

import yaml

from tests.fleet.rest import Json

RELEASED = Path(__file__).parent / "released"


def load(name: str) -> Json:
    return dict(yaml.safe_load((RELEASED / f"{name}.yml").read_bytes()))


def save(name: str, data: Json, commit: str) -> None:
    path = RELEASED / f"{name}.yml"
    path.parent.mkdir(parents=True, exist_ok=True)
    body = yaml.safe_dump(data, default_flow_style=None, width=116)
    path.write_text(f"# Made by `make released COMMIT={commit}`. Do not edit.\n{body}", encoding="utf-8")
