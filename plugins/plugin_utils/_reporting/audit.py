"""An audit's outcome as the material of a report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from .._model import ranges
from .._model.audit import Answer, HostAudit, Questions
from .._model.outcome import Outcome
from .document import Material, Subject
from .results import cluster_results, detail_of, machine_result

_NOT_AUDITED = HostAudit(answer=Answer(None, "Its variables are not valid: see the findings."))


def audit_material(
    subjects: Sequence[Subject], outcome: Outcome, audits: Mapping[str, HostAudit], questions: Questions
) -> Material:
    """`subjects` have no results yet. One that `audits` lacks had variables that did not lead to a machine."""
    material = Material()
    answers = []
    for subject in subjects:
        audit = audits.get(subject.host, _NOT_AUDITED)
        host = outcome.hosts[subject.host].with_findings(audit.findings)
        result = {**machine_result(host), "detail": detail_of(host, audit.listings)}
        material.subjects.append(replace(subject, results=[result], vips=dict(audit.vips)))
        if audit.answer:
            answers.append({"host": subject.host, "passes": audit.answer.passes, "reason": audit.answer.reason})
    material.add_clusters(cluster_results(outcome, as_found=True))
    if questions.explain:
        machines = sorted(answers, key=lambda answer: str(answer["host"]))
        material.explanation = {"address": ranges.spelled(questions.explain), "machines": machines}
    return material
