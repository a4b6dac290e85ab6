"""The base of the collection's actions, which run inside the controller: no module process, and no login per host."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from .._clients.kube import options as kube_options
from .._clients.openstack import credentials
from .._model.data import Json
from .._model.findings import CapoError, Finding, condensed
from .._reporting import files
from .internals import RunningTask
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

    def precheck(self, args: Json) -> None:
        """Refuse what would otherwise go wrong only after the work is done."""

    def run(self, tmp: None = None, task_vars: Json | None = None) -> Json:
        super().run(tmp, task_vars)
        show_request_warnings()
        self.task_vars: Mapping[str, Any] = task_vars or {}
        self.running = RunningTask(self, self.task_vars)
        try:
            with self._task_environment():
                args = self._arguments()
                self.precheck(args)
                return self.execute(args)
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
        return files.usable_paths(self.own_variables().get(_FILES), f"variable {_FILES}")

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
