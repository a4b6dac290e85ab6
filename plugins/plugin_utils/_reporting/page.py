"""The report as one HTML page, which loads nothing and runs no script."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from .._clients.threads import grouped
from .._model.data import Json
from . import wording
from .document import LISTS, findings_by_host
from .grid import Column, Grid, Row, grid_of, mark_of
from .markup import Content, Markup, tag
from .style import STYLE

_HEAD = Markup(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
)
_SECTIONS = {"vips": "VIPs", "address_pairs": "Address pairs", "security_groups": "Security groups"}
#: Each has a sign of its own, so that colour is never the only difference.
_MARKS = {
    "present": ("✓", "in place"),
    "added": ("+", "add"),
    "removed": ("\N{MINUS SIGN}", "remove"),
    "adopted": ("A", "adopt"),
    "missing": ("!", "wanted, but cannot be added"),
    "blocked": ("✕", "VIP does not pass"),
    "unowned": ("○", "nobody known wants it"),
    "controller": ("C", "a cluster controller's"),
    "unclear": ("~", "there, owner not known"),
    "unread": ("?", "not read"),
    "absent": ("·", "not there"),
}
_OWNERS = {"controller": "OCCM or the ingress controller", "nobody": "nobody known", "unknown": "not known"}
_MOST_UNFOLDED = 5
_MOST_LEVEL_COLUMNS = 7
_LONGEST_LABEL = 24


def render(report: Json) -> str:
    by_host = findings_by_host(report)
    changes = [[path, text, _names(names, "machine")] for path, text, names in wording.alike_changes(report)]
    links = [("findings", "Findings"), *([("changes", wording.changes_heading(report))] if changes else [])]
    body = [
        tag("h1", wording.title(report)),
        tag("nav", tag("span", report["generated_at"], " · ", class_="soft"), (_link(*each) for each in links)),
        _summary(report),
        report["explanation"] and _explanation(report["explanation"]),
        [_cluster(number, cluster, by_host) for number, cluster in enumerate(report["clusters"])],
        _findings(report),
        changes and _section("changes", links[1][1], _table(["Cluster", "Change", "Machines"], changes)),
    ]
    head = tag("head", _HEAD, tag("title", wording.title(report)), tag("style", Markup(STYLE)))
    return f"<!DOCTYPE html>\n{tag('html', head, tag('body', body), lang='en')}\n"


def _summary(report: Json) -> Markup:
    totals, statuses = report["summary"], wording.statuses(report)
    tiles = [
        tag("div", tag("b", totals[s]), wording.status_name(s), class_=f"tile {s if totals[s] else 'zero'}")
        for s in statuses
    ]
    rows = [
        [
            _link(f"cluster-{number}", wording.path_of(cluster)),
            *(cluster["summary"][s] for s in ("machines", *statuses)),
        ]
        for number, cluster in enumerate(report["clusters"])
    ]
    in_doubt = totals["warnings"] or (report["check_mode"] and totals["changes"]) or wording.checked_nothing(report)
    tone = "failed" if totals["errors"] or not report["passed"] else "warning" if in_doubt else "passed"
    return tag(
        "section",
        tag("p", wording.verdict(report), class_=f"verdict {tone}"),
        tag("div", tiles, class_="tiles"),
        _table(["Cluster", "Machines", *(wording.status_name(s).capitalize() for s in statuses)], rows),
        id="summary",
    )


def _explanation(explanation: Json) -> Markup:
    tones = {True: "passed", False: "failed", None: "skipped"}
    rows = [
        [_names(hosts, "machine"), _badge(wording.PASSES[passes], tones[passes]), reason]
        for passes, reason, hosts in wording.alike_answers(explanation)
    ]
    return _section("explanation", f"Does {explanation['address']} pass?", _table(["Machines", "Answer", "Why"], rows))


def _cluster(number: int, cluster: Json, by_host: dict[str, list[Json]]) -> Markup:
    vips = [
        [
            vip["address"],
            f"{vip['source']}: {vip['origin']}",
            _names(vip["machines"], "machine"),
            _badge(vip["refused"], "error") if vip["refused"] else vip["reservation"] or "none",
            vip["floating_ip"],
        ]
        for vip in cluster["vips"]
    ]
    columns = ["VIP", "Asked for by", "Machines", "Reservation", "Floating IP"]
    machines = [_machine(machine, by_host.get(machine["host"], [])) for machine in cluster["machines"]]
    return _section(
        f"cluster-{number}",
        [wording.path_of(cluster), " ", tag("small", wording.counted(len(machines), "machine"))],
        _grid(grid_of(cluster, by_host)) if machines else None,
        _folded("Where the VIPs come from", _table(columns, vips)) if vips else None,
        _folded("Each machine's ports, and who wants what is on them", machines) if machines else None,
    )


def _grid(grid: Grid) -> Content:
    sections = grouped(grid.columns, lambda column: column.section)
    head = [
        tag(
            "tr",
            (tag("th", name, rowspan=2, scope="col") for name in ("Machine", "Status")),
            (tag("th", _SECTIONS[name], colspan=len(own), class_="section") for name, own in sections.items()),
        ),
        tag("tr", map(_column, grid.columns)),
    ]
    wide = " wide" if len(grid.columns) > _MOST_LEVEL_COLUMNS else ""
    table = tag("table", tag("thead", head), tag("tbody", map(_row, grid.rows)), class_=f"grid{wide}")
    used = {cell for row in grid.rows for cell in row.cells}
    legend = [tag("span", tag("b", sign, class_=mark), text) for mark, (sign, text) in _MARKS.items() if mark in used]
    if grid.columns_left_out:
        legend.append(tag("span", f"{wording.counted(grid.columns_left_out, 'more column')} did not fit: see below."))
    return [tag("div", table, class_="scroll"), tag("p", legend, class_="legend")]


def _column(column: Column) -> Markup:
    """CAPO's groups differ only at the end of their names, so that is what stays of a long one."""
    label = column.label if len(column.label) <= _LONGEST_LABEL else f"…{column.label[1 - _LONGEST_LABEL :]}"
    return tag("th", tag("span", label), title=column.label, scope="col", class_="column")


def _row(row: Row) -> Markup:
    first, names = row.machines[0], [machine["name"] for machine in row.machines]
    role = first["role"].replace("_", " ")
    faults = [[" ", tag("a", _badge(code, severity), href=f"#{severity}-{code}")] for severity, code in row.faults]
    reason = [" ", tag("small", first["reason"])] if first["reason"] else None
    who = [names[0], " ", tag("small", role)] if len(names) == 1 else _names(names, f"{role} machine", most=1)
    return tag(
        "tr",
        tag("th", who, scope="row"),
        tag("td", _badge(wording.status_name(first["status"]), first["status"]), faults, reason),
        (tag("td", _MARKS[cell][0], title=_MARKS[cell][1], class_=f"mark {cell}") for cell in row.cells),
    )


def _machine(machine: Json, findings: Sequence[Json]) -> Markup:
    codes = ", ".join(dict.fromkeys(finding["code"] for finding in findings))
    status = _badge(wording.status_name(machine["status"]), machine["status"])
    ports = [
        [
            tag("h3", port["name"], " ", tag("small", port["id"])),
            _table(["List", "Entry", "State", "Wanted by"], [row for name in LISTS for row in _entries(port, name)]),
        ]
        for port in machine["ports"]
    ]
    return _folded(
        [machine["name"], " ", status, " ", tag("small", machine["reason"], " ", codes)],
        ports or tag("p", "Its ports were not read.", class_="soft"),
    )


def _entries(port: Json, name: str) -> list[list[Content]]:
    if not port[name]:
        return [[_SECTIONS[name], "not read" if port[name] is None else "none", "", ""]]
    return [
        [
            _SECTIONS[name],
            entry["label"],
            _badge(_MARKS[entry["state"]][1], mark_of(entry)),
            ", ".join(entry["wanted_by"]) or _OWNERS[entry["owner"]],
        ]
        for entry in port[name]
    ]


def _findings(report: Json) -> Markup:
    parts: list[Content] = []
    kinds = grouped(wording.alike_findings(report), lambda pair: (pair[0]["severity"], pair[0]["code"]))
    for (severity, code), same in kinds.items():
        shown = [_finding(*each) for each in same]
        rest = shown[_MOST_UNFOLDED:]
        more = _folded(f"{len(rest)} more of {code}", rest) if rest else None
        parts.append(tag("div", shown[:_MOST_UNFOLDED], more, id=f"{severity}-{code}"))
    return _section("findings", "Findings", parts or tag("p", "None.", class_="soft"))


def _finding(finding: Json, objects: Sequence[str]) -> Markup:
    hosts = finding["hosts"]
    return tag(
        "div",
        tag("p", _badge(finding["severity"], finding["severity"]), " ", tag("code", finding["code"])),
        tag("div", _names(objects, "object", most=2), class_="soft"),
        tag("div", _names(hosts, "host"), class_="soft"),
        tag("p", finding["message"]),
        tag("p", tag("b", "Remedy: "), finding["remedy"]),
        class_="finding",
    )


def _names(names: Sequence[str], noun: str, most: int = 3) -> Content:
    if len(names) <= most:
        return ", ".join(names)
    return _folded(wording.counted(len(names), noun), tag("ul", (tag("li", name) for name in names)))


def _table(columns: Sequence[str], rows: Iterable[Iterable[Content]]) -> Markup:
    head = tag("thead", tag("tr", (tag("th", column, scope="col") for column in columns)))
    body = tag("tbody", (tag("tr", (tag("td", cell) for cell in row)) for row in rows))
    return tag("div", tag("table", head, body), class_="scroll")


def _section(anchor: str, heading: Content, *content: Content) -> Markup:
    return tag("section", tag("h2", heading), content, id=anchor)


def _folded(summary: Content, content: Content) -> Markup:
    return tag("details", tag("summary", summary), content)


def _badge(text: str, tone: str) -> Markup:
    return tag("span", text, class_=f"badge {tone}")


def _link(anchor: str, text: str) -> Markup:
    return tag("a", text, href=f"#{anchor}")
