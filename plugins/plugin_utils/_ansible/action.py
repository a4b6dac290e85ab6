"""The base of the collection's actions, which run inside the controller: no module process, and no login per host."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from .._clients.kube import options as kube_options
from .._clients.openstack import credentials
from .._model.data import Json
from .._model.findings import CapoError, Finding, condensed, some_of
from .batch import Batch
from .internals import RunningTask
from .play_variables import check_play_variables
from .report_files import report_paths
from .request_log import show_request_warnings
from .values import plain
from .variables import HostVariables

_FILES = "report_files"
#: Every module takes these, so that one module_defaults group serves all.
CONNECTION_SPEC: dict[str, Json] = {
    **credentials.OPTION_SPEC,
    "kubernetes": {"type": "dict", "options": kube_options.OPTION_SPEC},
}


class Action(ActionBase):
    _requires_connection = False

    argument_spec: ClassVar[dict[str, Json]]
    #: Further arguments of ArgumentSpecValidator, such as mutually_exclusive.
    constraints: ClassVar[Json] = {}

    def execute(self, args: Json) -> Json:
        raise NotImplementedError

    def run(self, tmp: None = None, task_vars: Json | None = None) -> Json:
        super().run(tmp, task_vars)
        show_request_warnings()
        self.task_vars: Mapping[str, Any] = task_vars or {}
        self.running = RunningTask(self, self.task_vars)
        try:
            with self._task_environment():
                return self.execute(self._arguments())
        except CapoError as failure:
            return {"changed": False, "failed": True, "msg": str(failure), "findings": [failure.finding.as_dict()]}

    def variables_of(self, host: str) -> HostVariables:
        return HostVariables(self.running, host, own=host == self.running.host)

    def own_variables(self) -> HostVariables:
        """Those of the task's host, which may be the implicit localhost."""
        return self.variables_of(self.running.host)

    def report_paths(self) -> list[Path]:
        if self.task_vars.get(_FILES) is None:
            return []
        return report_paths(self.own_variables().get(_FILES), f"variable {_FILES}")

    def start_batch(self, machines: Sequence[str]) -> tuple[Batch, list[Finding]]:
        """The hosts to handle, and warnings about the play. Refuses a play in which `machines` would go wrong."""
        strategy = self.running.strategy.rpartition(".")[2]
        if self._task.run_once and strategy.endswith(("free", "host_pinned")):
            raise CapoError(
                "strategy_unsupported",
                f"strategy {strategy}",
                "It ignores run_once, so every host would reconcile the whole fleet.",
                "Give this play `strategy: linear`; the role works on its machines in parallel by itself.",
            )
        warnings = check_play_variables(self.running)
        return Batch(self.running, machines, run_once=bool(self._task.run_once)), warnings

    def single_result(self, whole: Json, keys: Iterable[str], findings: Iterable[Finding]) -> Json:
        """For a form that serves no hosts. `keys` names what it returns of `whole`, beyond what all such forms do."""
        shown = ("changed", *keys, "findings", *(["diff"] if self._task.diff else []))
        return self.conclude({key: whole[key] for key in shown}, findings)

    def conclude(self, result: Json, findings: Iterable[Finding]) -> Json:
        """Show warnings and notes, and let errors fail the task."""
        errors = []
        for finding in condensed(findings):
            if finding.severity == "error":
                errors.append(str(finding))
            elif finding.severity == "warning":
                Display().warning(str(finding))
            else:
                Display().display(f"[NOTE]: {finding}", color="cyan")
        return {**result, "failed": True, "msg": "\n".join(errors)} if errors else result

    def _arguments(self) -> Json:
        given = {key: value for key, value in plain(self._task.args).items() if value is not None}
        checked = ArgumentSpecValidator(self.argument_spec, **self.constraints).validate(given)
        if checked.error_messages:
            name = self._task.resolved_action or self._task.action
            problem = checked.error_messages[0].rstrip(".")
            raise CapoError(
                "invalid_option", name, f"Its options are not valid: {problem}.", f"See ansible-doc {name}."
            )
        arguments: Json = checked.validated_parameters
        return arguments

    @contextmanager
    def _task_environment(self) -> Iterator[None]:
        """Ansible applies the keyword `environment` to module processes only; OS_* and K8S_AUTH_* belong there too."""
        environment = self.running.environment()
        saved = dict(os.environ)
        os.environ.update({plain(key): str(plain(value)) for key, value in environment.items()})
        try:
            yield
        finally:
            if environment:
                os.environ.clear()
                os.environ.update(saved)


def refuse_options(args: Json, options: list[str], form: str) -> None:
    if given := [name for name in options if args[name] is not None and args[name] is not False]:
        raise CapoError("invalid_option", f"option {some_of(given)}", f"It does not go with `{form}`.", "Leave it out.")
