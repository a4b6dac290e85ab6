"""Names such as `<worker-port-0>` in place of the ids and addresses that differ in every fleet."""

from __future__ import annotations

import json
import re
from typing import Any

from tests.fleet import Machine


class Placeholders(dict[str, str]):
    """Each value by the name of its placeholder."""

    def add_machine(self, name: str, machine: Machine) -> None:
        for index, port in enumerate(machine.instance.ports):
            self[f"{name}-port-{index}"] = port["id"]
        if machine.server_id and machine.address:
            self.update({f"{name}-server": machine.server_id, f"{name}-address": machine.address})

    def hide(self, data: Any) -> Any:
        """A copy of the data with placeholders for the values."""
        names = {value: name for name, value in self.items()}
        values = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        # 198.18.0.1 must not be found in 198.18.0.12.
        return json.loads(re.sub(rf"(?:{values})(?!\d)", lambda found: f"<{names[found[0]]}>", json.dumps(data)))

    def fill(self, data: Any) -> Any:
        """A copy of the data with values for the placeholders."""
        return json.loads(re.sub(r"<([^<>]+)>", lambda found: self[found[1]], json.dumps(data)))
