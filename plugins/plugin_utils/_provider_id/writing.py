"""Setting a providerID. Each patch names the resourceVersion at which the value was seen to be empty."""

from __future__ import annotations

from .._clients.kube.api import KubeApi
from .._model import kinds
from .._model.data import dig
from .._model.findings import CapoError, quoted
from .._run.visits import Visit
from .plan import Plan, Settings
from .reading import Reader


def carry_out(plan: Plan, visit: Visit[Settings], reader: Reader, *, check_mode: bool) -> None:
    """Raises ConflictError when a new plan is called for."""
    if plan.set_on_machine:
        holder = visit.machine.holders[0]
        if not check_mode:
            _set(visit.management.api, holder.ref.kind, holder.ref.namespace, holder.ref.name, holder.version, plan)
        visit.note_change(f"providerID of {holder.ref}", "", plan.value)
    if node := plan.set_on_node:
        if not check_mode:
            _set(reader.workload(visit), kinds.NODE, None, node.name, node.version, plan)
        visit.note_change(f"providerID of {node}", "", plan.value)


def _set(api: KubeApi, kind: kinds.Kind, namespace: str | None, name: str, version: str, plan: Plan) -> None:
    patched = api.patch(kind, namespace, name, version, {"spec": {"providerID": plan.value}})
    if (stored := dig(patched, "spec", "providerID")) != plan.value:
        raise CapoError(
            "write_not_applied",
            f"{kind.name} {name}",
            f"Kubernetes accepted providerID {quoted(plan.value, 200)}, but its reply shows {quoted(stored, 200)}.",
            "Look for an admission webhook that alters it.",
        )
